DOCUMENTS = [
  "a: [1, -0x1F, 2.5e+3, .inf, 1:30, ~, yes]\nb: {c: :d, 'e': \"f\\u00e9\\n\"}\n",
  "%YAML 1.1\n%TAG ! tag:a,2001:\n--- !b &x\n- *x\n- ? k\n  : v\n...\n--- >+2\n   folded\n\n--- |-\n literal\n",
  "base: &b {x: 1}\nmore:\n  <<: [*b]\n  when: 2001-02-03 04:05:06.7 +08:00 # comment\n  day: 2001-02-03\n",
  "- !ruby/range 1..2\n- !ruby/regexp /a/i\n- !binary /w==\n- !ruby/object:Set {hash: {1: true}}\n- !!omap [a: 1]\n",
  "- !ruby/object:DateTime 2001-02-03 04:05:06 Z\n- !ruby/object:Rational {numerator: 1, denominator: 2}\n"
].freeze

SEEDS = DOCUMENTS.product([0, 3, 14]).map { |text, options| seed("", text, options) } +
        %w[UTF-16LE EUC-JP].product([0, 1]).map { |name, options| seed("", "あ: [い]".encode(name), options) }

WORDS = ["\n", "\r\n", "  ", "\t", "- ", ": ", "? ", "\uFEFF"] + %w[
  --- ... [ ] { } , &a *a << ! !! !ruby/ !ruby/object: !ruby/symbol !set | > ' " \\ \\x \\U # %TAG 0o 0b _ . é 😀
]

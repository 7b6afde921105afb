DOCUMENTS = [
  '{"a": [1, -0, 2.5, 1e-7, 12345678901234567890], "b": {"c": null}, "a": true}', '[false, "", [[]], {},]',
  '"\u00e9\ud83d\ude00\n\"\\\\\/ é\u2028"', "/* a */ [NaN, -Infinity] // b\n", "\"\t\\q\xFF\"",
  "1.7976931348623157e308", "[" * 101 + "0" + "]" * 101
].freeze

SEEDS = DOCUMENTS.product([0, 63, 79, 128, 192]).map { |text, options| seed("x" * (options % 5), text, options) } +
        %w[UTF-16LE EUC-JP].map { seed("", '["あ"]'.encode(it)) }

WORDS = %w[
  { } [ ] , : " "a": null true false NaN Infinity - 0 . e+ E-400 \\ \\u \\ud800 \\udc00 \\u0000 /* */ // é 😀
].freeze

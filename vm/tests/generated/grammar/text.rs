//! Strings, Symbols, regexps and encodings.

rules! {
    encoding: "\"BINARY\"", "\"UTF-8\"", "\"ISO-8859-1\"", "\"US-ASCII\"", "Encoding::Shift_JIS".
    pattern: "/b/", "/(\\w)(\\d)?/", "/[b-dé]+/", "/\\A(a|b)*c/", "/(?<digit>\\d)\\z/", "/(.)\\1/", "/B/i", "/#{n % 3}/", "/#{n}|(a)/o", "/(?<=a)./".
    text: "s", "\"b1\"", "s", "\"é\"", "\"\"", "WORDS[n % 2]", "WORDS[either(`late`, n % 8, 0)]";
        "\"#{`kept`}é\"", "\"#{`text`}:#{`float`}\"", "\"#{`box`}#{:name}#{nil}\"", "(`text` + `text`)", "`text`.b", "`text`.dup",
        "`text`.dup.force_encoding(`encoding`)", "`text`.encode(\"ISO-8859-1\", invalid: :replace, undef: :replace)", "`text`.scrub",
        "`text`.gsub(/\\d/) { (b += 1).to_s[-1] }", "`text`.sub(`pattern`) { \"<#{$1}>\" }", "(`text`[`count`, 2] || \"\")", "(`text`[`position`] || \"\")",
        "(`test` ? `text` : `text`)", "`text`.to_s", "(`kept`).to_s", "`text`.upcase", "(`text`.byteslice(`position`, `count`) || \"\")",
        "(+\"\" << `text` << `text`)", "\"b1\".freeze", "same(`text`)".
    int: "s.bytesize", "s.size", "(s.getbyte(`position`) || 0)";
        "`text`.size", "`text`.bytesize", "(`text`.getbyte(`position`) || 0)", "(`text`.index(`pattern`) || 0)", "`text`.sum",
        "(`text` =~ `pattern` ? $~.end(0) + $&.size : 0)", "(`text` <=> `text`)", "`text`.scan(`pattern`).size", "(matched(`text`) + ($~ ? 1 : 0))",
        "(case `text` when \"b1\", \"\" then 1 when `pattern` then $~.begin(0) else 3 end)", "{ \"b1\" => 1, \"é\" => 2 }.fetch(`text`, 0)",
        "`text`.each_byte.first(3).sum", "(/(?<digit`#`>\\d)/ =~ `text` ? digit`#`.to_i : 0)".
    test: ; "`text`.empty?", "(`text` == `text`)", "(`text` != `text`)", "(`text` == `any`)", "`text`.match?(`pattern`)", "(`pattern` === `text`)",
        "`text`.valid_encoding?", "`text`.ascii_only?", "`text`.start_with?(`text`)", "`text`.equal?(s)", "`text`.frozen?", "once { `text` =~ `pattern` }".
    any: "s", "$1", "$~&.to_a"; "`text`", "`text`", "s.byteslice(`position`, `count`)", "s.byteslice(`position`)", "s.byteslice(1..`small`)",
        "s.byteslice(`position`...)", "`text`[`position`]", "`text`[`pattern`]", "`text`.chars.first(3)", "`text`.scrub.to_sym", "`text`.encoding",
        "[`text`, `text`].grep(`pattern`) { $~[0] }", "`text`.split(`pattern`).first(3)", "Regexp.last_match(0)".
    // Every builtin that takes a pattern, by each way that it has to the `$~` of its caller.
    texts: "[`text`, `text`]", "WORDS.first(2)", "[`text`].each", "Set[`text`]", "Texts.new(`text`, \"b1\")", "[`text`.scrub.to_sym]".
    search: "`texts`.any?(`pattern`)", "`texts`.all?(`pattern`)", "`texts`.none?(`pattern`)", "`texts`.one?(`pattern`)",
        "`texts`.grep(`pattern`)", "`texts`.grep_v(`pattern`)", "`texts`.grep(`pattern`) { $& }", "`texts`.grep_v(`pattern`) { $~ }",
        "`texts`.lazy.grep(`pattern`) { $& }.first(2)", "`text` =~ `pattern`", "`pattern` =~ `text`", "`text` !~ `pattern`",
        "`pattern` === `text`", "`pattern`.match(`text`)", "`text`.match(`pattern`)", "`text`.match(`pattern`) { $& }",
        "`text`.match?(`pattern`)", "`pattern`.match?(`text`)", "`text`[`pattern`]", "`text`.slice(`pattern`, 0)",
        "`text`.dup.slice!(`pattern`)", "(`text` + \"b1\")[/b(1)/] = \"c\"", "`text`.index(`pattern`)", "`text`.rindex(`pattern`)",
        "`text`.byteindex(`pattern`)", "`text`.byterindex(`pattern`)", "`text`.start_with?(`pattern`)", "`text`.partition(`pattern`)",
        "`text`.rpartition(`pattern`)", "`text`.scan(`pattern`)", "`text`.scan(`pattern`) { note($~&.begin(0)) }", "`text`.split(`pattern`)",
        "`text`.sub(`pattern`, \"-\")", "`text`.gsub(`pattern`, \"-\")", "`text`.dup.sub!(`pattern`) { $& * 2 }",
        "`text`.dup.gsub!(`pattern`, \"b\" => \"c\")", "`text`.gsub(`pattern`).with_index { |_, at| \"#{at}#{$&}\" }", "`text`.sub(\"b\", \"c\")",
        ":ab1 =~ `pattern`", ":ab1.match(`pattern`)", ":ab1[`pattern`]", ":ab1.start_with?(`pattern`)", "($_ = `text`; ~`pattern`)",
        "[`pattern`, `text`].inject(:=~)", "`pattern`.send(:match, `text`)", "`pattern`.method(:===).call(`text`)",
        "(case `text` when *[`pattern`] then 1 end)", "(`text` in ^(`pattern`))", "{ `text` => 1 }.each_key.any?(`pattern`)".
    last_match: "note($~&.to_a)", "note([$1, $~&.pre_match])", "note(Regexp.last_match(0))", "once { note($&) }".
    assignment: "v = `text`", "v = s.dup", "v = s.byteslice(1, 140)", "s = `text`.byteslice(0, 150).dup << \"ab\"".
    effect: "s.setbyte(`position`, `int` & 511)", "s << (`int` & 127) if s.bytesize < 200", "s << `text` if s.bytesize < 170", "s << 233 if s.bytesize < 200",
        "`text` =~ `pattern`", "note(`text`)", "note(`any`)", "mix(`int`)", "s.force_encoding(`encoding`)",
        "`search`\n`last_match`", "`search`\n`last_match`", "`text` =~ `pattern`\n`search`\n`last_match`".
    repetition: ;
        "i`#` = 0\n\"a1é\".each_char do |k`#`|\ni`#` += 1\nv = k`#`\n`block`\nend", "i`#` = 0\n\"a1 b2\".scan(/\\w(\\d)/) do\ni`#` = $1.to_i\n`block`\nend",
        "i`#` = 0\nwhile i`#` < s.bytesize && i`#` < 4\nc = s.getbyte(i`#`)\ni`#` += 1\n`loop`\nend".
    surprise: "`text_surprise`", "`text_surprise`", "`text_surprise`".
    hazard: "`search`\n`last_match`\n`search`\n`last_match`", "`text_use`\n`text_change`\n`again`", "`text_use`\nlater(`late`) { `text_surprise` }\n`again`",
        "`byte_use`\n`byte_change`\n`again`", "s = \"ab1 \" * 40\n`byte_use`\n`byte_change`\n`byte_use`\nnote(v)".
    // These make no call, which would have the compiler forget what it knows of the String.
    byte_use: "mix(s.bytesize)", "mix(s.getbyte(-1) || 0)", "s.setbyte(1, ($sum += 1) & 127)".
    byte_change: "s << 97 if s.bytesize < 200", "s << \"b1\" if s.bytesize < 200", "v = s.byteslice(1, 140)", "v = s.byteslice(1..)",
        "s.setbyte(-1, n)".
    text_use: "mix(s.bytesize + s.size + (s.getbyte(0) || 0) + (s.getbyte(-1) || 0))", "note([s.empty?, s.ascii_only?, s.valid_encoding?])",
        "s.setbyte(0, 97 + n)", "note(\"#{q}#{s}#{$1}\")".
    text_change: "s.setbyte(0, n * 5)", "s << `text` if s.bytesize < 170", "s << n * 5 if s.bytesize < 200", "v = s.dup", "v = s.byteslice(1, 140)",
        "`text` =~ `pattern`".
    text_surprise: "s.freeze", "s = s.dup << \"é\"", "s.clear", "@kept = s", "s.force_encoding(\"UTF-16LE\")", "s.replace(\"\\xff\" * 3)",
        "def s.size = 2", "Box.class_eval { def to_s = \"crate\" }", "String.class_eval { def empty? = false }", "$~ = nil".
}

# Finding, splitting and substituting.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

text = "één, twee, drie,, "
["e", "", ", ", /e+/, /\b/, /(,) ?/, /x/, "x"].each do |pattern|
  p [text.index(pattern), text.index(pattern, 7), text.rindex(pattern), text.rindex(pattern, -9), text.byteindex(pattern)]
  p text.partition(pattern), text.rpartition(pattern), text.scan(pattern), text.start_with?(pattern)
  p text.split(pattern), text.split(pattern, 3), text.split(pattern, -1)
  p text.sub(pattern, '<\0\1>'), text.gsub(pattern) { "#{it.size}#{$~.begin(0)}" }, text.gsub(pattern, "e" => 3)
end
p " a\tb\n c ".split, " a b c ".split(" ", 2), " a b ".split(" ", -1), "".split(",", -1)
p "a-b".gsub(/(?<left>\w)-(?<right>\w)/, '\k<right>\\\\\k<left>\x'), "abc".sub("b", "\\`\\'\\&")
attempt { "abc".gsub(/b/, '\k<none>') }
attempt { "abc".dup.then { |it| it.gsub!(/b/) { it.clear } } }
attempt { "abc".gsub(:b, "") }
attempt { "\xFF".split(",") }
attempt { "é".byteindex("a", 1) }
attempt { "é".include?("\xA9".b) }
p "é".include?("\xA9"), "é".start_with?("\xC3"), "é".end_with?("\xA9")

p "\0 a \0\n".strip, " a ".lstrip, " a ".rstrip, "xxaxy".strip("x-y"), "a".dup.strip!
p "a\r\n".chomp, "a\r".chomp, "a\n\r\n".chomp(""), "abc".chomp("bc"), "a\r\n".chop, "abc".delete_prefix("a").delete_suffix("c")
lines = "one\r\ntwo\n\n\nthree"
p lines.lines, lines.lines(chomp: true), lines.lines(""), lines.lines("", chomp: true), lines.lines("e"), lines.lines(nil)
p "hello".tr("a-y", "b-z"), "hello".tr_s("l", "r"), "hello".delete("^l"), "aaébb".squeeze, "hello".count("a-m", "^e")
p "straße".upcase, "ÀB".swapcase, "ǆ x".capitalize, "I".downcase(:turkic), "ß".casecmp?("SS"), "a".casecmp("B")
p "az".succ, "Zz9".succ, [].tap { |all| "08".upto("11") { all << it } }, [].tap { |all| "y".upto("ab", true) { all << it } }
p "12abc".to_i, "z".to_i(36), "0x1f".hex, "0b11".oct, "1_0.5e1x".to_f, "abc".sum, "é\n".dump, "é\n".dump.undump
p :a <=> :b, :größe.size, :"a b".inspect, :az.succ, :abc[1..], :abc =~ /c/, $~, :abc.upcase, %w[a b].map(&:upcase)

# What `split` leaves in `$~`.
[["abc", /b/], ["abc", /x/], ["abc", /b/, 2], ["abc", /[b]/], ["abc", /[b]/, 2], ["abcb", /[b]/, 2], ["abc", /[b]/, 1], ["", /[b]/], ["abc", //], ["abc", "b"], ["a b", / /]].each do |text, *arguments|
  "z" =~ /z/
  text.split(*arguments)
  p $~
end

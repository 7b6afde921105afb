# Classes, properties and case folding in Unicode and in the legacy encodings.
def property(name) = Regexp.new("\\p{#{name}}")

allowed = /[\u0020-\uD7FF\uE000-\uFDCF\uFDF0-\uFFFD\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}]/
p Array.new(20) { "aĀあ\uFDD0".scan(allowed).size }.uniq, "Āあ\uFDD0".scan(/\p{Noncharacter_Code_Point}/).size
p "\u{10940}".match?(property("Sidetic")), "\u{10940}".match?(property("Age=16.0")), "\u{A7CE}".match?(/\u{A7CF}/i)
p "-\u{323B0}-".gsub(/\b/, "|").codepoints, "\u2028".match?(/[[:print:]]/), "्".match?(property("InCB=Linker"))
p "Жук".match?(/\A\p{In_Cyrillic}+\z/), "\u{2FE0}".match?(/\p{InNoBlock}/)

samples = { "KOI8-U" => "Їжак ґ", "ISO-8859-7" => "Αλφα ω", "Windows-1250" => "Straße Ž", "ISO-8859-1" => "STRASSE É",
            "EUC-JP" => "Ｗ漢 Жあ", "Windows-31J" => "Ｗ漢 Жあ" }
samples.each do |name, text|
  subject = text.encode(name)
  counts = %w[upper lower alpha word punct].map { |kind| subject.scan(/[[:#{kind}:]]/).size }
  folded = Regexp.new(text.downcase.sub("strasse", "straße").encode(name), "i")
  p [name, counts, subject.scan(/\b/).size, subject.scan(/(?u)\w/).size, folded.match?(subject)]
end
p(%w[Han Latin Cyrillic].map { |script|
  "Ｗa漢Жあ".encode("EUC-JP").scan(Regexp.new("\\p{#{script}}".encode("EUC-JP"))).size
})
p "ab".match(/(?<=\g<one>)b|(?<one>a)x/)&.begin(0), "aba".match?(/\A(?<n>.)(?<x>\g<n>){0}(?<y>\k<n+0>){0}\g<x>\g<y>\z/)

# One word at a time nests a group for each.
words = (1..260).map { |number| /w#{number}x/ }.inject { |all, word| Regexp.union(all, word) }
p "w7x w260x w261x".scan(words), Regexp.new("#{"(?:a" * 3000}#{")" * 3000}").match?("a" * 3000)

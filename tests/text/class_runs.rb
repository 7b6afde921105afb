# Patterns that are one class, or are settled by their first character.
require "strscan"

patterns = [/\s+/, /\s*/, /\d/, /[^"]*/, /[^a]+/, /\w+/, /[[:alpha:]]+/, /[a-cé]+/, /é+/, /./, /k+/i, /a*/,
            /\d+?/, /\d{2,}/, /(\d)+/, /\d++/, /a|\d/, /(?=1)\d/, /\b\w/, /\A\d+/, /\G\d/, /a?1/, /(?<=a)\w/]
texts = ["", " \t a", "12a", "a12", "abé1", "éa", "\"x", "kK\u212A", "aaa", "\n",
         "caf\xE9 1".dup.force_encoding("ISO-8859-1")]
patterns.each do |pattern|
  results = texts.map do |text|
    scanner = StringScanner.new(text)
    [scanner.match?(pattern), scanner.skip_until(pattern), scanner.skip(pattern), text.index(pattern, 1),
     text.rindex(pattern), text.match(pattern)&.byteoffset(0), text.start_with?(pattern)]
      .flatten.map { it.nil? ? "-" : it.to_s[0] }.join
  rescue Encoding::CompatibilityError
    "incompatible"
  end
  puts "#{pattern.inspect} #{results.join(' ')}"
end

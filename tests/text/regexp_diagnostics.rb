# A bad regexp literal is a SyntaxError when it is read, and doubtful patterns are warned about.
def Warning.warn(message, **) = puts(message.sub(/\A.*?warning: /, "  warning: "))

def attempt
  p yield
rescue StandardError, SyntaxError => e
  puts "#{e.class}: #{e.message}"
end

["/(?<=a*)/", '/\p{Nothing}/i', "/\\xC2\#{1}/e", "/a**/"].each do |literal|
  attempt { eval("-> { #{literal} }.lambda?", binding, "source", 7) }
end

$VERBOSE = true
["a]", "[]a]", "[a-c-e]", "[--a]", '[\w_]', '[\s\S]', "(?:a+)?", "(?:a+?)*", "(?:a*)+", '\y', '\pL'].each do |source|
  attempt { Regexp.new(source) }
end

accent = "é"
latin = accent.encode("ISO-8859-1")
attempt { /#{accent}#{latin}/ }
attempt { /#{accent}/n }
attempt { /a#{latin}/.encoding }
['\u{', "\\", "\xFF"].each { |part| attempt { /a#{part}/ } }
p Regexp.new('a(?#\u3042)').fixed_encoding?, Regexp.new("a # \\u3042\n", "x").fixed_encoding?
p Regexp.union(%r{/}, "a").source
attempt { "a".gsub("\xA0", " ") }
attempt { "a".partition(1) }
attempt { "a".upcase("ascii") }
attempt { "ab".sub("b", "c") && $~ }

# The block sees the match that ended its field.
def pieces(text, pattern, limit)
  seen = []
  text.split(pattern, limit) { seen << [it, $~&.to_a] }
  [seen, $~&.to_a]
end

[0, 1, 2, -1].each do |limit|
  p Array.new(200) { pieces("a1b2c", /(\d)/, limit) }.uniq
  p Array.new(200) { pieces("one, two;three", /[,;] ?/, limit) }.uniq
end
p pieces("a b", " ", 0), pieces("", /x/, 0)

[/\d/, /x*/, //].product([0, 1, -1]) do |pattern, limit|
  p pieces("".encode("UTF-16LE"), pattern, limit)
rescue Encoding::CompatibilityError => error
  puts error.message
end

# String literals that compiled code does not copy while they are only read.
def check(name, rounds = 400)
  results = Array.new(rounds) { |round| yield round }
  puts "#{name}: #{results.first(2).inspect} #{results.last(3).inspect} #{results.inspect.sum}"
end

def kind(word) = word == "yes" || "no" == word ? "ab".getbyte(1) + "ab".bytesize : "abc"[1]
check("compared") { kind(%w[yes no maybe][it % 3]) }

def written(n)
  text = "ab"
  same = text
  same << "c" if n > 397
  text.setbyte(0, 65) if n % 5 == 0
  [text == "ab", text.equal?(same), text.equal?("ab"), text.frozen?, n * (n > 398 ? 2**62 : 1), text]
end
check("written late") { written(it) }

def keyed(table) = (table["key"] = 1; [table["key"], table.key?("key"), table.fetch("key", 0), table.keys.all?(&:frozen?)])
check("as a key") { keyed(it > 397 ? { -"key" => 2 }.compare_by_identity : {}) }

def missing(table) = table["key"]
check("given to a default") { |n| missing(n > 397 ? Hash.new { |_, key| key << "!" } : { "key" => n }) }
check("ordered floats") { |n| [(n * 0.5).between?(1, 100.0), n * 0.5 <=> (n > 398 ? Float::NAN : 199)] }

def literal_key = (table = Hash.new(0); table["key"] += 1; table.keys[0])
p Array.new(400) { literal_key.equal?(-"key") }.uniq

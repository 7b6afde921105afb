# Keys are the same if they have the same `hash` and are `eql?`, whatever their classes.
class StandIn
  def initialize(value) = @value = value
  def hash = @value.hash
  def eql?(other) = @value.eql?(other)
end

keys = ["name", :name, :"made #{1 + 1}", 7, 2**70, 1.5, 1e200, nil, true, [1, :a], 1..2]
[keys.first(4), keys].each do |some|
  table = some.to_h { |key| [key, key] }
  p(some.all? { |key| table[StandIn.new(key)] == key && Set.new(some).include?(StandIn.new(key)) })
  p(some.all? { |key| [key].hash == [StandIn.new(key)].hash })
end

def count_zeros(table, zero) = table[zero] = table.fetch(zero, 0) + 1

[{}, (1..20).to_h { |key| [key, 0] }, {}.compare_by_identity].each do |table|
  400.times { |round| count_zeros(table, round.even? ? 0.0 : 1.0) }
  count_zeros(table, -0.0)
  p table.select { |key, _| key.is_a?(Float) }.to_a
end
p({ -0.0 => 1 }.delete(0.0), [0.0] | [-0.0], (Array.new(20, 0.0) - Array.new(20, -0.0)), { 0 => 1 }[-0.0])

# Codes that differ only in their high bits.
Sparse = Struct.new(:number) { def hash = number << 40 }
p (1..2000).to_h { |number| [Sparse.new(number), number] }[Sparse.new(1234)]

rows = Array.new(3) { "id name".split.to_h { |column| [column, 1] } }
p rows.map { |row| row.keys.first }.uniq(&:object_id).size, rows[0].keys.map(&:frozen?)
p({ +"id" => 1 }.keys[0].encoding, { "id".b => 1 }.keys[0].encoding)

# A `hash` that comes back to its object ends, and agrees for objects that are alike.
Link = Struct.new(:other) { def hash = [other, { other: other }].hash }
first = Link.new
second = Link.new(first)
first.other = second
p first.hash == second.hash, { first => :found }[second]

# A String of any class is hashed by its contents.
class Folded < String
  def hash = downcase.hash
  def eql?(other) = casecmp?(other)
end
p({ "a" => 1 }[Folded.new("A")], { "a" => 1 }[Folded.new("a")])

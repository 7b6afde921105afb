# Hash#map gives a key and a value to a lambda of two parameters, and a pair to any other.
def swap(key, value) = [value, key]

table = { a: 1, b: [2, 3] }
p table.map(&->(key, value) { [value, key] }), table.map(&method(:swap))
p table.map(&->(pair) { pair }), table.map(&:first), table.map { |key, value| [key, value] }
begin
  [[1, 2]].each_entry.map(&->(one, two) { one })
rescue ArgumentError => e
  puts e.message
end

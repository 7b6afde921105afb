# Walks through Hashes that have gaps, or that change on the way, in hot code.
def pairs(table)
  found = []
  table.each { |key, value| found << key << value }
  found << table.size << table.empty?
end

def thin(table)
  seen = []
  table.each_key do |key|
    seen << key
    yield key
  end
  seen
end

def squares(count) = (0...count).to_h { [it, it * it] }

1500.times { pairs(squares(3)) && thin(squares(3)) { nil } && squares(2).transform_values { it } }
p pairs({}), pairs({ nil => nil, false => 1.5, "a" => :b })
[[0], [4], [1, 2], [0, 1, 2, 3, 4]].each { |gone| p pairs(squares(5).delete_if { |key, _| gone.include?(key) }) }
p pairs(squares(200).select! { |key, _| key % 70 == 69 })

table = squares(12)
p thin(table) { table.delete(it + 1) }, table
p thin(table) { table.delete(it) }, table
table = squares(12)
p thin(table) { table.clear if it == 2 }, table
table = squares(4)
table.each { |key, _| table[3 - key] = -table[3 - key] - key }
p table

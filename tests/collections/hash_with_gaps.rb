table = (1..5000).to_h { [it, it.to_s] }
20_000.times { table[:passing] = it; table.delete(:passing) }
p table.size, table.key?(:passing), (1..5000).all? { table[it] == it.to_s }

copy = table.dup
seen = []
table.each_key { |key| seen << key; table.delete(key + 1); table.delete(key) if key % 1000 != 1 }
p seen.size, table, copy.size
(1..4990).each { copy.delete(it) }
copy[1] = "again"
p copy, copy.dup.merge!(2 => "two").keys, copy.shift

# Lookups, iteration and transformations of Hashes and Sets.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

table = { a: 1, "b" => 2, [1, 2] => 3, 4.0 => nil, "x y": 5, "+": 6 }
show { [table, table[[1, 2]], table.fetch(:z, 0), table.key(2), table.dig(:a), table.slice(:a, :z), table.compact.invert] }
show { [table.select { |_, value| value&.odd? }, table.transform_keys({ a: :z }, &:to_s), table.transform_values(&:to_s)] }
show { [{ a: 1 }.merge({ a: 2 }, { b: 3 }) { |_, old, new| old + new }, { a: 1 } <= table, { a: 1 }.to_h { [_2, _1] }] }
show { [table.sum { |_, value| value.to_i }, table.min_by { |_, value| value.to_i }, table.each_with_index.first(1)] }
show { Hash.new { |hash, key| hash[key] = key < 2 ? key : hash[key - 1] + hash[key - 2] }[80] }
show { {}.compare_by_identity.tap { it[+"a"] = it[+"a"] = 1 }.size }
show { [{ a: 1, b: 2 }.hash == { b: 2, a: 1 }.hash, { a: 1 } == { a: 1.0 }, { a: 1 }.eql?({ a: 1.0 }), Hash[[[1, 2]]]] }
show { table.dup.tap { |copy| copy.each_key { copy.delete(it) } } }
show { table.each { table[:new] = 1 } }
show { table.tap { it[:new] = 1 }.size }
show { table.fetch("missing") }

set = Set[1, 2, 3]
show { [set | [4], set & [2, 9], set - [1], (set ^ [3, 4]).sort, set <=> Set[1], set === 2, set.add?(1), set.classify(&:odd?)] }
show { [Set[set, Set[4]].flatten, Set[1, 3, 4, 6].divide { (_1 - _2).abs == 1 }, { set => 1 }[Set[3, 2, 1]], (1..2).to_set] }
show { set.each { set << 9 } }
show { set.freeze << 1 }

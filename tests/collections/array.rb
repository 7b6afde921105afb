# Reading, changing, combining and ordering Arrays.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

list = [3, 1, 4, 1, 5, 9, 2, 6]
show { [list[-1], list[2, 3], list[6..], list[8, 1], list[9, 1], list[(1..).step(3)], list.values_at(0, 7..9), list.fetch(-2)] }
show { list.dup.tap { it[1..2] = [0] * 3 }.tap { it[12] = 1 }.insert(-2, :x).fill(7, 0, 2).rotate!(3) }
show { list.dup.then { [it.slice!(1, 2), it.delete(1), it.delete_at(0), it.shift(1), it.pop(2), it.unshift(0), it] } }
show { [list - [1], list & [1, 9, 7], list | [0], list.uniq, list.uniq(&:odd?), list.intersect?([6]), list * ","] }
show { [list.sort, list.sort { _2 <=> _1 }, list.sort_by { -it }, list.minmax, list.max(2), list.sum, list.sum(0.0) { it / 10.0 }] }
show { [%w[b a c].sort, [2.5, -1.0, 1].sort, [[2, 1], [1, 2]].sort, list.sort.bsearch { it >= 4 }, list.rindex(1)] }
show { [[1, [2, [3, nil]]].flatten, [1, [2, [3]]].flatten(1), [[1, 2], [3, 4]].transpose, [1, 2].zip([3], 4..), [[1, 2]].to_h] }
show { [1, 2, 3].then { [it.permutation.to_a, it.permutation(2).to_a, it.combination(2).to_a, it.repeated_combination(2).to_a] } }
show { [[1, 2].product([3, 4]), [1, 2].repeated_permutation(2).to_a, list.combination(3).size, [1, 2].cycle(2).to_a] }
show { list.dup.tap { |copy| copy.reject! { it == 5 ? break : it.odd? } } }
show { [].then { |loop| [loop << loop, loop == [loop], loop.hash == [loop].hash] } }
show { [].then { (it << it).flatten } }
show { [].then { (it << it).join } }
show { [1, "a"].sort }
show { list.fetch(8) }
show { list.first(-1) }
show { list.dup[-9] = 0 }
show { list.dup[2**61] = 0 }
show { Array.new(2**62) }
show { list.freeze << 1 }

[->(a) { a[-1] = 1 }, ->(a) { a[-1, 1] = 1 }, ->(a) { a.insert(-2, 1) }, ->(a) { a[-1..] = 1 }, ->(a) { a[-3.0] = 1 }].each do |change|
  change.([])
rescue IndexError, RangeError => error
  puts error.message
end

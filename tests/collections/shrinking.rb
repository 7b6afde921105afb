# Arrays and Hashes keep their contents as they move out of buffers that they have outgrown.
def drain(list, name)
  sum = 0
  sum += list.public_send(name) while list.size > 3
  [sum, list]
end

def pop_all(list)
  sum = 0
  sum = ((sum * 3) + list.pop) % 1_000_003 until list.empty?
  sum
end

numbers = (1..3000).to_a
p drain(numbers.dup, :pop), drain(numbers.dup, :shift), pop_all(numbers.dup), pop_all(numbers.map(&:itself))
p numbers.dup.clear.push(1, 2, 3), numbers.dup.replace([4]).unshift(3), numbers[100, 300].sum, numbers.drop(2990)
p(numbers.dup.select! { |number| (number % 1000).zero? }, numbers.dup.tap { |list| list[2..] = [] })

copies = Array.new(200) do |round|
  copy = numbers.dup
  copy[round] = 0
  numbers[-1] += 1
  copy
end
p copies.sum(&:sum), numbers.sum

# Only Lazuli has this counter.
def live_bytes
  GC.start
  GC.stat.fetch(:heap_live_bytes, 0)
end

before = live_bytes
kept = [
  :clear.to_proc, ->(list) { list.replace([1]) }, ->(list) { list.dup[10, 300] }, ->(list) { list.drop(1).first(300) },
  ->(list) { list.tap { list.shift(49_990) } }, ->(list) { list.tap { list.pop while list.size > 5 } },
  ->(list) { list.fill(nil, 3).compact! }, ->(list) { list.tap { list.slice!(5..) } }
].flat_map { |shrink| Array.new(8) { shrink.call(Array.new(50_000, 1)) } }
p kept.sum(&:size), live_bytes - before < 2_000_000

table = numbers.to_h { |number| [number, number] }
table.shift while table.size > 2
p table, table.merge!(1 => 1).keys

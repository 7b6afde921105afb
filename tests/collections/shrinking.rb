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

table = numbers.to_h { |number| [number, number] }
table.shift while table.size > 2
p table, table.merge!(1 => 1).keys

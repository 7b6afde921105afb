# A check that is moved out of a loop may fail for a loop with no round, and no read may pass the test that guards it.
def sum_of(items, count, divisor)
  sum = 0
  index = 0
  while index < count
    sum += items[0] + (100 / divisor)
    index += 1
  end
  sum
end

def first_unless_empty(items, count)
  sum = 0
  index = 0
  while index < count
    break if items.nil?

    sum += items[0]
    items.pop if index == 2
    break if items.empty?

    index += 1
  end
  sum
end

p Array.new(500) { sum_of([1], 5, 7) }.sum
p Array.new(50) { sum_of(nil, 0, 0) }.sum, sum_of([], 0, nil), sum_of([2.5], 2, 3)
p Array.new(500) { |round| first_unless_empty(round.even? ? [4] : nil, 5) }.sum
p first_unless_empty([1, 2], 5), first_unless_empty(7, 0)

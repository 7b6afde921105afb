def subject(items, divisor)
  sum = 0
  index = 0
  while index < items.size
    sum += 1 if divisor.zero?
    sum += 100 / (divisor + 1)
    index += 1
  end
  sum
end

items = [1]
round = 0
subject(items, round % 2) while (round += 1) < 60

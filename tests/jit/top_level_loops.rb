# Loops whose variables are in memory, and whose assignments compiled code puts off.
i, sum, flips = 0, 0.0, 0
peek = -> { [i, sum, flips] }
seen = []
while i < 3000
  sum += i * 0.5
  flips ^= i if i.odd?
  seen << peek.call if i == 2500
  seen << TOPLEVEL_BINDING.local_variable_get(:sum) if i == 2800
  sum = sum.to_i * 2**50 if i == 2900
  i += 1
end
p seen, peek.call

# The same variable, through the frame and through a lambda that is inlined.
count, i = 0, 0
bump = -> { count += 2 }
while i < 3000
  count += 1
  bump.call
  count *= -1
  i += 1
end
p count

total = 0
begin
  3000.times { |round| total += round; total += 1 / (2900 - round) }
rescue ZeroDivisionError
  p total
end

def halfway(limit)
  low, high = 0, 0
  3000.times do |round|
    low, high = high, low + round
    return [low, high] if round == limit
  end
  [high, low]
end
p halfway(2999), halfway(2000), halfway(nil)

steps, is_done = 0, false
watcher = Thread.new { Thread.pass until steps > 5000; is_done = true }
steps += 1 until is_done
p watcher.value

def from_singleton_body(early)
  value = class << self
    return :inner if $early
    :body
  end
  [:outer, value]
ensure
  puts "ensure #{early}"
end
[true, false].each { p from_singleton_body($early = it) }

def through_blocks
  [1, 2].each { |a| [3, 4].each { |b| return [a, b] if a + b == 6 } }
end
p through_blocks

attempts = 0
begin
  raise "again" if (attempts += 1) < 3
rescue
  retry
else
  p attempts
end

seen = []
[1, 2].each do |item|
  seen << item
  redo if seen.size == 1
end
p seen, (while true do break 1, 2 end), [1, 2, 3].map { next 0 if it == 2; it }

def orphan = proc { return }
begin
  orphan.call
rescue LocalJumpError => error
  p error.reason
end

p (1..8).select { true if (it == 2)..(it == 4) or (it == 6)...(it == 6) }
for first, second in [[1, 2], [3, 4]] do end
p first, second

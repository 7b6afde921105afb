# Long copies and slices share their elements, which must never show.
COPIES = [:dup.to_proc, proc { it[1..] }, proc { it.drop(7) }, proc { it.first(300) }, proc { it.last(300) }, proc { [].replace(it) }]
WRITES = [
  proc { it[5] = :x }, proc { it << :x }, proc { it.pop; it << :x }, proc { it.shift; it.unshift(:x) }, proc { it.fill(:x, 3, 9) },
  proc { it.reverse! }, proc { it.rotate!(3) }, proc { it.sort_by! { |n| -n } }, proc { it.map!(&:succ) }, proc { it.insert(9, :x) },
  proc { it.delete_at(9) }, proc { it.slice!(0, 9); it[0] = :x }, proc { it.slice!(-9..); it.push(:x) }, proc { it.select!(&:odd?) },
  proc { it.concat(it) }, proc { it.clear << :x }, proc { it[0, 2] = [:x, :y] }, proc { it.delete(20) }, proc { it[500] = :x },
  proc { it.shuffle!(random: Random.new(1)) }, proc { it.uniq! { |n| n / 2 } }, proc { it.replace([:x]) }
]

COPIES.product(WRITES, [true, false]).each_slice(WRITES.size) do |cases|
  sums = cases.map do |copy, write, writes_original|
    original = Array.new(400) { it }
    other = copy.(original)
    write.(writes_original ? original : other)
    [original, other].inspect.sum
  end
  p sums
end

def churn(stack, kept)
  600.times do |round|
    stack << round
    stack[0] = round
    kept << (round.even? ? stack.dup : stack[0..])
    stack.pop
    stack << -round
    stack[0] = -round
  end
end
churn(Array.new(300) { it.to_s }, kept = [])
GC.start
p kept.sum { it.first + it.last }, kept.last[299]

rest = (1..200_000).to_a
rest = rest.drop(1) while rest.size > 2
p rest

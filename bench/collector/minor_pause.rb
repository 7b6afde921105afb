# Prints the median pause of a minor collection beside 1 and then 10 million old objects: with young objects kept only
# by a small array, and with them stored all over one huge old array. Fails if a pause more than doubles.

Node = Struct.new(:rest)

SIZES = [1_000_000, 10_000_000]
TURNS = 4
ROUNDS = 301
SURVIVORS = 1000

# Each round makes garbage, stores some young objects into `target`, and times the collection alone.
def median_pause(target)
  random = Random.new(1)
  pauses = Array.new(ROUNDS) do
    garbage = nil
    50_000.times { garbage = Node.new(garbage) }
    garbage = nil
    SURVIVORS.times { target[random.rand(target.size)] = Node.new(nil) }
    majors, before = GC.stat(:major_gc_count), GC.total_time
    GC.start(full_mark: false)
    GC.total_time - before if GC.stat(:major_gc_count) == majors
  end
  pauses.compact!
  pauses.sort[pauses.size / 2] / 1000.0
end

# The sizes take turns and each keeps its best, since a shared machine slows down for seconds at a time.
turns = Array.new(TURNS) do
  old = []
  SIZES.map do |size|
    old << Node.new(nil) while old.size < size
    GC.start
    { "a small array" => median_pause(Array.new(100)), "the huge old array" => median_pause(old) }
  end
end
results = turns.transpose.map { |tries| tries.inject { |best, try| best.merge(try) { |_, *pauses| pauses.min } } }

ratios = results.first.keys.map do |target|
  small, large = results.map { it[target] }
  puts format("stores into %-19s %6.1f us, then %6.1f us: %.2fx", "#{target}:", small, large, large / small)
  large / small
end
abort "a minor pause has more than doubled" if ratios.max > 2

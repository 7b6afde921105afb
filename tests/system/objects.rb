kind = Class.new
kept = Array.new(3) { kind.new }
p ObjectSpace.each_object(kind).count

weak = ObjectSpace::WeakMap.new
weak[kept[0]] = kept[1]
2000.times { weak[Object.new] = Object.new }
before = GC.count
GC.start
p GC.count > before, weak.keys.size < 1000, weak[kept[0]].equal?(kept[1])

keyed = ObjectSpace::WeakKeyMap.new
keyed[key = +"key"] = [1]
GC.start
p keyed["key"], keyed.getkey("key").equal?(key)

$finalized = 0
def count_death = proc { $finalized += 1 }
def announce_death = proc { puts "finalized at exit" }
500.times { ObjectSpace.define_finalizer(Object.new, count_death) }
GC.start
sleep 0.01
p $finalized > 400
ObjectSpace.define_finalizer(kept, announce_death)

ENV["COLUMNS"] = "40"
pp({ list: (1..12).to_a, "nested" => { words: %w[alpha beta gamma delta epsilon], point: Struct.new(:x).new(1) } })

# Weak maps, finalizers, ids and the list of objects, across minor and full collections.

def apart(&) = Fiber.new(&).resume
def minor = GC.start(full_mark: false)

map, keyed, kept = ObjectSpace::WeakMap.new, ObjectSpace::WeakKeyMap.new, Array.new(5) { "key #{it}" }
GC.start
kept.each { |key| map[key] = key; keyed[key] = key.upcase }
apart { 500.times { map[Object.new] = 1; map[it] = Object.new; keyed["lost #{it}"] = [it] } }
minor
GC.start
p map.size < 50, keyed.inspect[/size=(\d+)/, 1].to_i < 50, kept.map { map[it] }, keyed["key 3"]
apart { 500.times { map["name_#{it}".to_sym] = kept } }
GC.start
p map.keys.grep(Symbol).all? { it.start_with?("name_") }

finalized = []
finalizer = proc { finalized << it }
ids = apart { Array.new(200) { Object.new.tap { ObjectSpace.define_finalizer(it, finalizer) }.object_id } }
spared = apart { Object.new.tap { ObjectSpace.define_finalizer(it, finalizer); ObjectSpace.undefine_finalizer(it) }.object_id }
survivor = Object.new
ObjectSpace.define_finalizer(survivor, proc { puts "at exit" }.method(:call))
minor
GC.start
p finalized.size > 180, (finalized - ids).empty?, finalized.uniq == finalized, finalized.include?(spared)

before = kept.map(&:object_id)
fresh = Array.new(20) { Array.new(50) { Object.new.object_id }.tap { minor } }.flatten
p kept.map(&:object_id) == before, (fresh + ids + before).tally.values.max

texts = Array.new(100) { |n| "text".dup.tap { it.instance_variable_set(:@n, [n]) }.tap { minor if n % 10 == 0 } }
GC.start
p texts.sum { it.instance_variable_get(:@n)[0] }

Counted = Class.new
counted = Array.new(7) { Counted.new }
apart { 300.times { Counted.new } }
GC.start
p (7..30).cover?(ObjectSpace.each_object(Counted).count), (counted - ObjectSpace.each_object(Counted).to_a).empty?
p [nil, true, false, 7, -7, :name, survivor].all? { ObjectSpace._id2ref(it.object_id).equal?(it) }
p((ObjectSpace._id2ref(1 << 60) rescue $!.class))

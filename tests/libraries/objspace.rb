# Sizes differ from CRuby's, so only their order is compared.
require "json"
require "objspace"

p([nil, 1, :name, 1.5].map { |value| ObjectSpace.memsize_of(value) })
pairs = [["a", "a" * 5000], [[], [0] * 5000], [{}, (1..500).to_h { |key| [key, key] }]]
p(pairs.map { |small, large| ObjectSpace.memsize_of(small).between?(1, ObjectSpace.memsize_of(large) - 4000) })

Box = Struct.new(:content)
box = Box.new(+"content")
p ObjectSpace.memsize_of_all(Box) == ObjectSpace.memsize_of(box)
p ObjectSpace.reachable_objects_from(box).map(&:inspect).sort, ObjectSpace.reachable_objects_from(7)
p ObjectSpace.count_objects_size.values_at(:TOTAL, :T_STRING).all?(&:positive?)
p JSON.parse(ObjectSpace.dump("say \"hi\"\n".dup)).slice("type", "value", "bytesize", "encoding")
p JSON.parse(ObjectSpace.dump([box, 1])).then { |dump| [dump["type"], dump["length"], dump["references"].size] }
p([nil, 7, :name].map { |value| ObjectSpace.dump(value) })

require_relative "sample/build"
require_extension "memory"

# Old objects get young values, which only `dmark` knows of.
[Box, GuardedBox].each do |kind|
  boxes = Array.new(300) { kind.new }
  GC.start
  boxes.each_with_index { |box, at| box.hold("value #{at}") }
  2.times { GC.start(full_mark: false) }
  Array.new(1000) { "other #{_1}" }
  show { boxes.each_with_index.all? { |box, at| held_by(box) == "value #{at}" } }
end

# Enough for the collector to call in its other threads.
GC.disable
def box_of(value) = Box.new.tap { |box| box.hold(value) }

chains = Array.new(600) { |at| Array.new(100) { [at] } << box_of([[at], +"end"]) }
GC.enable
GC.start
show { chains.sum { |row| held_by(row.last).then { |(first), last| first + last.size } } }
chains.clear

before = freed_count
[Box, GuardedBox].each { |kind| 1000.times { kind.new } }
2.times { GC.start }
show { freed_count - before > 1900 }

show { held_by("a String") }
show { Box.new.then { |box| GuardedBox.instance_method(:hold).bind_call(GuardedBox.new, box).class } }
labelled = Box.new
labelled.instance_variable_set(:@label, +"kept")
GC.start
show { labelled.instance_variable_get(:@label) }

slots = remember_slots(Array.new(20))
GC.start
20.times { |at| fill_slot(at) || GC.start(full_mark: false) }
show { slots.values_at(0, 19) }

long = "abcdefgh" * 1000
show { [*0..40, 127, 128, 129, 7000].all? { |size| c_length(long[0, size]) == size && c_length("x" * size) == size } }
show { (+"abc").then { |text| [c_length(text), c_length(text << "def"), c_length(text.chop!), c_length(text.clear)] } }
show { [poke(long.dup, "Z")[0, 3], long[0, 3]] }
show { (+"abc").then { |text| [text.ascii_only?, poke(text, 255).valid_encoding?] } }
show { poke("frozen".freeze, 0) }
show { [+"short", long.dup, long.dup.freeze].map { |text| stays_put(text) { [_1.dup, _1[1..], _1.hash] } } }
show { [3, 300].map { |count| fill_in_parts(count) == "é" * count } }
text = +"locked"
show { locking(text) { text << "!" } }
show { text << "?" }

show { odd_squares(9) }
show { odd_squares(5000).last(3) }
[0, -1, 2**100, -(2**100), 2**160].each { |number| show { through_words(number) } }

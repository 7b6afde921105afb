# Each computed NaN is an object of its own, and stays that object wherever it goes, cold or hot.
def ratio(top, bottom) = top / bottom
def ratio_or_nan(top, bottom) = bottom.zero? ? Float::NAN : top / bottom

def stored_twice(top, bottom)
  value = top / bottom
  list = []
  list << value if top < 1
  3.times { list << value }
  [list.uniq.size, list.include?(value), list.include?(value + 1), list.index(top / bottom)]
end

def carried(start)
  value = start
  kept = start
  2.times { value *= 1.0 }
  [[start] == [kept], [start] == [value], { start => 1 }[kept], start.to_f.equal?(start)]
end

def alike(top, bottom) = [ratio(top, bottom), ratio(top, bottom), top / bottom].uniq.size

def parted(top, bottom, round)
  value = top / bottom
  chosen = round.odd? ? value : top + 1
  picked = [top + 1, value][round & 1]
  flipped = value
  2.times { flipped = -flipped }
  [value, chosen, picked, flipped, value.abs].uniq.size
end

results = Array.new(400) do |round|
  top = round % 50 == 49 ? 0.0 : 0.5
  [top, stored_twice(top, top), alike(top, top), [ratio_or_nan(top, top)].count(Float::NAN), carried(ratio(top, top))]
end
results.uniq.each { |result| p result }
p(Array.new(400) { |round| parted(round % 7 < 2 ? 0.0 : 1.0, 0.0, round) }.tally)

nan = Float::NAN
p [nan] == [nan], [nan].eql?([0.0 / 0]), [nan, nan, -nan, nan + 0].tally.values, Set[nan, nan, 0.0 / 0].size
p [nan] - [nan], ([nan] & [0.0 / 0]), Struct.new(:a).then { |type| type.new(nan) == type.new(nan) }
p(Array.new(300) { [nan**0, 1.0**nan, Math.hypot(Float::INFINITY, nan)] }.uniq)
p [nan, nan + 1, 0.0 / 0].pack("G*").unpack("Q>*").uniq.map { |bits| bits.to_s(16) }
p ["7ff8000000000123"].pack("H*").unpack("G").pack("G").unpack1("H*")
p nan.hash == (0.0 / 0).hash, [nan].hash == [0.0 / 0].hash
require "json"
p JSON.parse("[NaN]", allow_nan: true).include?(nan)
p Marshal.load(Marshal.dump([nan, nan, 0.0 / 0])).uniq.size

# Marshal's bytes, and what comes back from them.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message.sub(/0x\h{16}/, "")}"
end

module Tagged; end
class List < Array; end
Point = Struct.new(:x, :y)
Size = Data.define(:width)

class Plain
  def initialize = @loop = self
  def inspect = "#<Plain #{@loop.equal?(self)}>"
end

class Custom
  def marshal_dump = [1, "two"]
  def marshal_load(parts) = @parts = parts
  def inspect = "#<Custom #{@parts}>"
end

class Packed
  def _dump(_limit) = "é"
  def self._load(text) = text
end

shared = "é"
[
  nil, true, 0, 122, 123, -123, -124, -256, -257, 65_536, 2**30, -2**70, [1.5, 1.5, 100.0, 1e-5, -0.0, Float::NAN],
  %i[a a é], [shared, shared, "a".b, "b".encode("EUC-JP"), "c".encode("EUC-JP")], /é/i, {a: 1}, Hash.new(2),
  {}.compare_by_identity, List[1].extend(Tagged), Point.new(1, 2), Size.new(3), 1...2, 3r, 2i, Set[1], String, Kernel,
  Plain.new, Custom.new, Packed.new, KeyError.new("lost", key: 1), Encoding::UTF_8, Time.utc(2000, 1, 2, 3, 4, 5.5r),
].each do |value|
  dumped = Marshal.dump(value)
  p dumped, Marshal.load(dumped)
end

p Marshal.load(Marshal.dump(["a", [:b]]), ->(value) { p value }, freeze: true).all?(&:frozen?)
[Time.at(1, 1234.5r, :nsec, in: "+02:00"), Time.utc(1800), Time.utc(70_000)].each do |time|
  p Marshal.dump(time), Marshal.load(Marshal.dump(time))
end
attempt { Marshal.dump(proc {}) }
attempt { Marshal.dump(Class.new.new) }
attempt { Marshal.dump(Hash.new {}) }
attempt { Marshal.dump([[1]], 2) }
attempt { Marshal.load("\4\b[\a0") }
attempt { Marshal.load("\4\b@\6") }
attempt { Marshal.load("\4\bc\tNone") }
attempt { Marshal.load("\4\t0") }

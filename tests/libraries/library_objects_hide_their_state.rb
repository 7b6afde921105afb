# StringIO, Date, BigDecimal and Monitor keep no instance variables that a subclass or a serializer could meet.
require "stringio"; require "date"; require "bigdecimal"; require "monitor"; require "zlib"
def t(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => e
  puts "#{label}: #{e.class}: #{e.message.b.inspect.gsub(/0x\h+/, "0x")}"
end
[StringIO.new, Date.new(2020), DateTime.new(2020), BigDecimal("1"), Monitor.new,
 Zlib::Deflate.new].each { |o|
  t(o.class) {
    o.instance_variables
  }
}
class Upload < StringIO
  def initialize(text) = (super; @state = :pending)
end
t(:subclass) { Upload.new("body").read }
class Holiday < Date
  def starting(time) = tap { @start = time }
end
t(:date_subclass) { (Holiday.new(2020, 1, 1).starting("09:00") + 1).to_s }
t(:marshal) { Marshal.dump(StringIO.new) }

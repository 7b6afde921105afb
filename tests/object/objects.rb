def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message.gsub(/0x\h+/, "0x")}"
end

class Box
  attr_accessor :content

  def initialize(content) = @content = content
  def initialize_copy(other) = @content = other.content.dup
  def respond_to_missing?(name, _) = name == :ghost
  def method_missing(name, *args) = name == :ghost ? args : super
end

box = Box.new([1])
def box.label = "mine"
box.freeze
p box.dup.frozen?, box.clone.frozen?, box.clone(freeze: false).frozen?
p box.clone.label, box.dup.respond_to?(:label), box.dup.content.equal?(box.content)
attempt { box.content = 2 }
attempt { box.instance_variable_get("content") }
attempt { 1.clone(freeze: false) }

loop_back = Box.new(nil)
loop_back.content = loop_back
puts loop_back.inspect.gsub(/0x\h+/, "0x")
p loop_back.remove_instance_variable(:@content).instance_variables

p box.ghost(1, 2), box.method(:ghost).call(3), box.respond_to?(:ghost)
attempt { Box.new(1).phantom }
p box.object_id == box.object_id, box.object_id == box.dup.object_id, 3.object_id
p Array(nil), Array(1..2), Array("a"), String(12), Hash([])
p nil.to_a, nil & 1, nil | 1, true ^ true, false.to_s, self
p 3.then { it + 1 }, 3.tap { it + 1 }
p(catch(:done) { catch(:inner) { throw :done, 7 }; 8 })
attempt { throw :nowhere }
p(loop { raise StopIteration })

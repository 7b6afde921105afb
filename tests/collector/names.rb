# Classes, symbols and shapes die when nothing uses them, and their numbers are used again without confusion.

# A fiber takes with it whatever stale words on a stack might keep alive.
def apart(&) = Fiber.new(&).resume

# Frees what is dead, and then hands its numbers to other things.
def recycle
  GC.start
  $others = Array.new(150) { |n| Class.new.new.tap { it.instance_variable_set("@other_#{$serial += 1}", n) } }
end
$serial = 0

base, mixin = Class.new, Module.new
apart { 300.times { Class.new(base) { include mixin }.new } }
apart { 300.times { "dropped_#{it}".to_sym } }
kept = Class.new(base) { include mixin }
GC.start
p base.subclasses.size < 30, base.subclasses.include?(kept), Symbol.all_symbols.count { it.start_with?("dropped_") } < 30
mixin.include(Module.new { def late = :late })
p kept.new.late

# Only their instances keep these.
instances = apart do
  [Object, String, Array, Hash, Module, StandardError, Struct.new(:a)].map do |parent|
    Class.new(parent) { define_method(:origin) { parent.name } }.new
  end
end
single = apart { Object.new.tap { |it| def it.own = :own } }
recycle
p instances.map(&:origin), single.own

def made(text) = "made_#{text}".to_sym
holders = apart do
  holder = Class.new { attr_accessor made(:attribute) }
  holder.const_set(made(:constant).upcase, 1)
  holder.class_variable_set("@@#{made(:shared)}", 2)
  holder.define_method(made(:original)) { __method__ }
  holder.alias_method(made(:alias), made(:original))
  holder.remove_method(made(:original))
  holder.class_eval("def keywords(#{made(:keyword)}: 3) = #{made(:keyword)}")
  object = holder.new
  3.times { object.instance_variable_set("@#{made(it)}", made(it + 10)) }
  Thread.current.thread_variable_set(made(:local), 4)
  [object, [made(:element)] * 1000, { made(:key) => made(:value) }, made(:first)..made(:last), made(:block).to_proc]
end
recycle
object, array, table, range, block = holders
object.send("made_attribute=", 5)
p object.instance_variables.map { [it, object.instance_variable_get(it)] }, object.class.instance_methods(false).sort
p object.class.constants, object.class.class_variables, object.send("made_alias"), object.keywords(made(:keyword) => 6)
p array.uniq, table, range, block.inspect[/&:\w+/], Thread.current.thread_variable_get(made(:local))

# A code that outlasts its Symbol still finds the entry.
Named = Struct.new(:text) do
  def hash = [text.to_sym].hash ^ text.to_sym.hash
end
by_name = apart { Array.new(50) { [Named.new("hashed_#{it}"), it] }.to_h }
recycle
p (0...50).all? { by_name[Named.new("hashed_#{it}")] == it }

# One call site and one variable see ever new classes and shapes.
def ask(object) = object.answer
reader = Module.new { def answer = @answer }
answers = Array.new(12) do |round|
  asked = Class.new { include reader }.new
  (round % 3).times { asked.instance_variable_set("@padding_#{round}_#{it}", -1) }
  asked.instance_variable_set(:@answer, round)
  Array.new(200) { ask(asked) }.uniq.tap { GC.start }
end
p answers.flatten

# Builtins keep the names that they are working through.
class Collecting
  def marshal_dump = recycle && "fleeting_#{$serial}".to_sym
  def marshal_load(_) = recycle
  def self.const_missing(name) = recycle && (print name, " "; self)
end
p Marshal.load(Marshal.dump(Array.new(3) { Collecting.new })).size
stream = "\x04\b[\bU:\x0fCollecting:\ronly_hadU;\x000;\x06"
p Marshal.load(stream).last.to_s
p Collecting.const_get("One::Two::Three")

# Each evaluation has flip-flops of its own, even of a text at the same address.
text = "1 if (n == 0)..(n < 0)".ljust(200)
p Array.new(4) { |n| eval(text) }.count(1)

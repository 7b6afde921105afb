# Calls, instance variables and is_a? that have met many classes go through caches, which every change must empty.
module Marked; end

class Base
  attr_reader :size

  def grow(amount) = @size += amount
  def note(text) = @note = text
  def noted = @note
  def label(one, two, three) = "#{one}#{two}#{three}"
  def optional(number = 7) = number
  def compare(other) = other.secret

  protected

  def secret = 1
end

classes = Array.new(40) do |index|
  Class.new(Base) do
    define_method(:initialize) do
      (index % 9).times { |extra| instance_variable_set(:"@extra#{extra}", extra) }
      @size = index
    end
  end
end

def visit(objects)
  objects.sum do |object|
    object.note(object.size)
    object.grow(1) + object.noted + object.optional + object.label(1, 2, 3).size + object.compare(object) +
      (Marked === object ? 1000 : 0)
  end
end

def show(values) = values.sum { |value| value.to_s.size }

values = [1, 2.5, nil, true, false, :name, "text", [1], 10**30, 1e300, 1..2]
objects = classes.map(&:new)
300.times { visit(objects) + show(values) }
p visit(objects), show(values)

classes[3].define_method(:optional) { 100 }
classes[5].include(Marked)
objects[7].extend(Marked)
def (objects[9]).size = 50_000
p visit(objects)

class NilClass
  def to_s = "nothing"
end
p show(values)

objects[11].freeze
begin
  visit(objects)
rescue FrozenError => e
  p e.receiver.equal?(objects[11])
end

classes[0].class_eval { private :label }
begin
  visit(objects)
rescue NoMethodError => e
  p e.name
end

GC.start
p visit(Array.new(30) { |index| Class.new(classes[index + 1]).new })

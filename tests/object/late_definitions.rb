# A definition reaches every caller, however new its class is and whatever has been looked up through it.
class Base
  def label = :base
  def twice = [label, label]
end

module Loud
  def label = :loud
end

def label_of(object) = object.label
def answers?(object) = object.respond_to?(:extra)

def warm(object)
  Array.new(300) { [label_of(object), answers?(object), object.twice] }.uniq
end

steps = [-> { it.define_method(:label) { :own } }, -> { it.include(Loud) }, -> { it.prepend(Loud) },
         -> { it.define_method(:extra) { 1 } }, -> { it.define_method(:label) { [super()] } }]
steps.permutation(2) do |first, second|
  fresh = Class.new(Base)
  first.call(fresh)
  object = fresh.new
  before = warm(object)
  second.call(fresh)
  after = warm(object)
  first.call(object.singleton_class)
  p [before, after, warm(object)]
end

# Only a subclass, or a class that includes it, has been searched.
parent = Class.new(Base)
mixin = Module.new
child = Class.new(parent) { include mixin }.new
p warm(child)
parent.define_method(:label) { :parent }
p warm(child)
mixin.define_method(:label) { :mixin }
p warm(child)

# The singleton class appears in the middle of a loop.
object = Base.new
p Array.new(3000) { |i| (object.define_singleton_method(:label) { :single } if i == 2500) && nil || object.label }.tally

# Only `super` has passed through it.
middle = Class.new(Base)
low = Class.new(middle) { def label = [super] }.new
p warm(low)
middle.include(Loud)
p warm(low)

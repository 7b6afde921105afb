class Shape
  def scale(factor, origin = 0, *rest, by:, round: false, **options, &block) = factor
  def area(side) = side * side
end

class Square < Shape
  def area(side) = super + 1
  alias size area
end

square = Square.new
scale = square.method(:scale)
p scale.arity, scale.parameters, scale.owner, scale.source_location.last
puts scale.inspect.sub(/ \S+>\z/, ">")
size = square.method(:size)
p size.name, size.original_name, size.super_method.call(3), size == square.method(:area)
p [1, 2].map(&size), size.to_proc.lambda?, size.to_proc.arity
p Shape.instance_method(:area).bind_call(square, 5), size.unbind.bind(Square.new).(2)
begin
  size.unbind.bind(Shape.new)
rescue TypeError => error
  puts error.message
end

add = ->(a, b, c) { a + b + c }
p add.curry[1][2, 3], add.curry.lambda?, proc { |a, b| [a, b] }.curry(3)[1][2][3]
double = proc { it * 2 }
p (double >> size).call(2), (double << size).call(2), (size >> double).lambda?
p proc { |a, (b, c), *d| }.parameters, proc { |a| }.parameters(lambda: true), proc { |a, b = 1| }.arity
p double == double.dup, double == proc { it * 2 }, lambda { return 1 }.call

class Counted < Proc
  def initialize(label) = @label = label
  attr_reader :label
end
p Counted.new(:first) { 1 }.then { [it.class, it.label, it.call] }

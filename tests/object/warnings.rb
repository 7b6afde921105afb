# The warnings about definitions.
Warning.define_singleton_method(:warn) { |text, **| print text.sub(/0x\h+/, "0x") }
$VERBOSE = true
Warning[:deprecated] = true

class Sample
  def first = 1
  def second = 2
  alias first second
  def kept = 1
  alias kept kept
  def kept = 2
  def object_id = 1
  def __send__ = 1
  private_constant
  public_constant
  deprecate_constant
end

old_style = Object.new
def old_style.respond_to?(_name) = false
[[old_style]].flatten
too_many = Object.new
def too_many.respond_to?(_one, _two, _three) = false
begin
  [[too_many]].flatten
rescue ArgumentError => error
  puts error.message
end

Warning[:performance] = true
class Integer
  alias old_minus -
  def -(other) = old_minus(other)
end

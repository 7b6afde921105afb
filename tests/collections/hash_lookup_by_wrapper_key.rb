# A key that has the same hash and is eql? finds the entry of a String, Symbol or Integer key.
require "delegate"
class Wrapped
  def initialize(value) = @value = value
  def hash = @value.hash
  def eql?(other) = @value.eql?(other)
end
["name", :name, 7].each do |key|
  table = { key => :found }
  p [table[Wrapped.new(key)], table[SimpleDelegator.new(key)]]
end

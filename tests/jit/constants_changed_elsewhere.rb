# Compiled code depends on what a constant's lookup found, so it has to notice exactly the changes that alter that.
LIMIT = 1

module Extra
  LIMIT = 2
end

class Parent
  def self.scoped = Child::SIZE
end

class Child < Parent
  def limit = LIMIT
end

Parent::SIZE = 10

def total = Array.new(400) { Child.new.limit + Parent.scoped }.sum

p total
Module.new.const_set(:LIMIT, 99)
p total
Child.include(Extra)
p total
Child.const_set(:LIMIT, 3)
p total
Child.const_set(:SIZE, 20)
p total
Child.send(:remove_const, :LIMIT)
p total
Child.private_constant :SIZE
begin
  total
rescue NameError => e
  p e.name
end

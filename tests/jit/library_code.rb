# What libraries do: many classes at one site, variables of a module, and comparisons with nil.
def check(name, rounds = 400)
  results = Array.new(rounds) { |round| yield round }
  puts "#{name}: #{results.first(2).inspect} #{results.last(3).inspect} #{results.inspect.sum}"
end

class Node
  attr_reader :weight

  def initialize(weight) = @weight = weight
  def cost(extra = 1) = weight + extra
end
KINDS = Array.new(7) { Class.new(Node) }
Odd = Class.new(Node) { def cost = :odd; def weight = 0 }
Hidden = Class.new(Node) { private :cost }

def cost_of(node) = [node.cost, node.weight]
check("one method for many classes") do |n|
  KINDS[0].define_method(:cost) { :redefined } if n == 398
  cost_of((n == 397 ? Odd : n == 398 ? Hidden : KINDS[n % 7]).new(n))
rescue NoMethodError => error
  error.name
end

VALUES = [1, 2.5, "text", :name, [1], { a: 1 }, nil, Odd.new(1), 1..2].freeze
check("a method for each class") { |n| VALUES[n % 9].to_s.size > 1 }

class Settings
  @limit = 1
  def self.limit = @limit
  def self.raise_limit = @limit += 1
end
Child = Class.new(Settings)
check("a class's own variables") do |n|
  Settings.raise_limit if n % 100 == 0
  Settings.instance_variable_set(:"@more#{n}", 1) if n > 390
  Settings.remove_instance_variable(:@limit) if n == 399
  [Settings.limit, (n > 396 ? Child : Settings).limit]
end

module Counter
  @total = 0
  def self.add(rounds)
    @total += 1 while (rounds -= 1) > 0
    @last = [@total]
  end
end
check("a module's variables in its own loop") do |n|
  Counter.instance_variable_set(:"@more#{n}", 1) if n > 390 && n < 397
  Counter.freeze if n == 397
  (n == 395 ? Counter.dup : Counter).add(20)
rescue FrozenError => error
  error.message
end

def differs?(number, other) = [number != other, number == other]
check("a number and nil") { |n| differs?(n, n > 397 ? n.to_f : [nil, n, 1][n % 3]) }
check("a String's size") { |n| (n > 397 ? "é\xff" : n.even? ? "abc" : "añb").size }

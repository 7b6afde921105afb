# No definition of a script reaches inside a builtin, apart from the protocols that CRuby dispatches.
$calls = []
$is_watching = false

def watch(owner, *names)
  owner.prepend(Module.new do
    names.each do |name|
      define_method(name) do |*arguments, **keywords, &block|
        $calls.push("#{owner}##{name}") if $is_watching
        super(*arguments, **keywords, &block)
      end
    end
  end)
end

def check(label)
  $is_watching = true
  result = yield
rescue StandardError => error
  result = error.class
ensure
  $is_watching = false
  puts "#{label}: #{result.inspect} #{$calls.uniq.inspect}"
  $calls.clear
end

[Numeric, Integer, Float, Array, String, Hash, Range, Regexp, Symbol].each { watch(_1.singleton_class, :===) }
watch(Object, :nil?, :class, :is_a?, :equal?, :raise, :tap, :!, :dup, :frozen?)
watch(Array, :size, :empty?, :map, :last, :[], :+, :<<, :any?, :join, :include?)
watch(Hash, :empty?, :key?, :[], :[]=, :fetch, :delete, :merge)
watch(String, :+, :[], :match, :match?, :split, :start_with?, :empty?, :b)
watch(Integer, :abs, :div, :zero?, :clamp, :floor, :divmod)
watch(Symbol, :==, :===, :to_proc)
watch(Float, :+, :-, :<)
watch(File.singleton_class, :open, :new, :exist?, :stat)

check(:ranges) { [(1..3).to_a, (1..3).include?(2), (1..3).size, 1.step(3).to_a, (1..4).each_slice(2).to_a] }
check(:arrays) { [[1, 2].sum, [3, 1].minmax, [1, 2].zip([3, 4]), [1, 2].fetch(-1), [1, 2].cycle(2).to_a] }
check(:enumerators) { [%w[a b].each_with_index.to_a, [1, 2].each.with_index(1).to_a, (1..3).lazy.take(2).to_a] }
check(:sums) { [[1, 2].product([3]), [0.1, 0.2].sum] }
check(:external) { [1, 2].each.then { [_1.next, _1.peek] } }
check(:errors) { [1].first(-1) }
check(:own_errors) { (1..3).each_slice(0) }
check(:numbers) { [Rational(7, 2).round, Complex(1, 2).conjugate, 10.pow(3, 7), 2.5.rationalize] }
check(:time) { [Time.at(0, in: "+09:00").hour, Time.utc(2024, "mar", 4).month] }
check(:files) { [File.read(__FILE__, 4), File.readlines(__FILE__, chomp: true).first, File.size?("/nowhere")] }
check(:procs) { [->(a, b) { a - b }.curry.call(3).call(1), (:abs.to_proc >> :to_s.to_proc).call(-1)] }

# A class's own raise is not the builtins'.
class Rude
  include Enumerable

  def each = yield(1)
  def raise(*) = :swallowed
  def nil? = true
end
check(:own_raise) { Rude.new.take(-1) }

# The protocols still dispatch.
class Money
  attr_reader :cents

  def initialize(cents) = @cents = cents
  def +(other) = Money.new(cents + other.cents)
  def <=>(other) = cents <=> other.cents
  def ==(other) = cents == other.cents
  def succ = Money.new(cents + 1)
  def inspect = "#{cents}c"
end
check(:protocols) do
  coins = [Money.new(1), Money.new(2)]
  [coins.sum(Money.new(0)), coins.max, coins.index(Money.new(2)), (Money.new(1)..Money.new(2)).to_a]
end

# Nor do constants that are replaced or shadowed.
module Enumerable
  Integer = Array = Float = ArgumentError = :shadow
end
real = Object.send(:remove_const, :Enumerator)
Object.const_set(:Enumerator, Class.new)
p [1, 2].each_cons(2).class == real, (1..2).cycle.size, ((1..2).each_cons(0) rescue $!.class)

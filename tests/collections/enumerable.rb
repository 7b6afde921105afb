# Enumerable over an `each` that yields none, one or several values.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

class Yields
  include Enumerable

  def initialize(*rows) = @rows = rows
  def each = @rows.each { yield(*it) }
end

mixed = Yields.new([1], [2, 3], [], [[4, 5]])
show { [mixed.to_a, mixed.map { |first| first }, mixed.map { |*all| all }, mixed.select { true }, mixed.first(2), mixed.count] }
show { [mixed.each_with_index.to_a, mixed.each_slice(3).to_a, mixed.each_cons(3).to_a, mixed.zip(1..2), mixed.compact] }

numbers = Yields.new(*[3, 1, 4, 1, 5].zip)
show { [numbers.inject(:*), numbers.inject(10) { _1 - _2 }, numbers.sum(0.5), numbers.minmax, numbers.max(2), numbers.tally] }
show { [numbers.sort_by(&:-@), numbers.group_by(&:odd?), numbers.partition(&:even?), numbers.uniq, numbers.minmax_by(&:-@)] }
show { [numbers.flat_map { [it, it] }, numbers.filter_map { it * 2 if it > 2 }, numbers.grep(3..4), numbers.find_index(4)] }
show { [numbers.all?(Integer), numbers.none? { it > 5 }, numbers.one?(1), numbers.take_while(&:odd?), numbers.drop_while(&:odd?)] }
show { [numbers.chunk(&:odd?).to_a, numbers.slice_when { _1 > _2 }.to_a, numbers.slice_before(1).to_a, numbers.slice_after(1).to_a] }
show { %w[ab cd].grep(/a(.)/) { $1 } }
show { Class.new(Array) { def each = yield(:own) }.new(2).then { [it.each_with_index.to_a, it.map(&:itself)] } }
show { numbers.each_slice(0) }
show { mixed.max }

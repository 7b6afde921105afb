# What every generated program starts with. Nothing here depends on time, addresses or the identity of numbers.
MAX = 2**62 - 1
MIN = -2**62
LIMIT = 3
EDGES = [0, 1, -1, 7, -8, 255, 256, 2**31, -2**31, 2**32 + 1, 2**53 + 1, 2**61, -2**61, MAX, MIN, MAX + 1, MIN - 1, 2**64].freeze
FLOATS = [0.0, -0.0, 0.5, -2.5, 1e-320, 1e-80, 1e77, 1e300, 2.0**53, 2.0**62, -2.0**62, Float::INFINITY, Float::NAN].freeze
ODDITIES = [nil, true, false, :name, 3, -1.5, 2**70, "text".freeze, [1, 2].freeze, 1..2].freeze
IDENTITY = ->(value) { value }
Pair = Struct.new(:left, :right)

class Box
  attr_accessor :count, :item, :link, :extra

  def initialize(count, item = nil)
    @count = count
    @item = item
    @link = nil
  end

  def bump(by = 1) = @count += by
  def weight(scale: 2, offset: 0) = @count * scale + offset
  def +(other) = Box.new((@count + other.count) % 1009, @item)
  def swap(other) = (@count, other.count = other.count, @count)
  def visit = yield(@count, @item)
  def to_int = (@count += 1) % 4
  def inspect = "#<Box>"
end

class Crate < Box
  def initialize(count, item = :crate)
    @extra = 1
    super
  end

  def bump(by = 2) = super + 1
  def weight(scale: 3, **) = super - 1
  def visit = super { |count, item| yield count + 1, item }
end

class Trigger
  def initialize(&action) = @action = action
  def to_int = (@action.call; 1)
  def coerce(number) = (@action.call; [number, 2])
end

LOCK = Mutex.new

class Driver
  def initialize
    @total = 0
    @kept = nil
    @box = Box.new(1)
    @list = [1, 2, 3]
  end

  def fit(number) = number.bit_length > 70 ? number % 1_000_003 : number
  def mix(number) = $sum = ($sum * 31 + number % 65_521) % 1_000_003
  def note(value) = $notes << show(value)
  def same(value) = value
  def tunable(number) = number + 1
  def optional(first, second = first + 1, third = second * 2) = first - second + third
  def keywords(first, plus: 1, minus: plus - 2) = first + plus - minus
  def gather(first, *rest, last) = rest.size + first - last
  def listed(*values) = values
  def options(**given) = given.size + given.fetch(:plus, 0)
  def forward(...) = keywords(...)
  def both(first, second) = [second, first]
  def descend(depth, sum) = depth <= 0 ? sum : descend(depth - 1, sum + depth)
  def once = yield
  def twice(value) = (yield value; yield value + 1)
  def relay(value, &block) = twice(value, &block)
  def capture(&block) = block
  def maybe(value) = block_given? ? yield(value) : value
  def poke(block, value) = block.binding.local_variable_set(:b, value)

  def apply(function, value) = function.call(value)
  def adder(number) = ->(more) { number += more }
  def relabel(**given) = keywords(given[:plus], **given)
  def defaults(first, given = {}) = first + given.fetch(:plus, 3) + (given[:minus] || 0)

  # These three have a loop, so they are not inlined, and can borrow their arguments.
  def measure(box, list)
    total, i = 0, 0
    total += box.count + (list[0] || 0) while (i += 1) < 3
    total
  end

  def advance(box, value, keeps)
    i = 0
    box.count = fit(box.count + i) while (i += 1) < 3
    box.item = value
    @kept = box if keeps
    box.count
  end

  def record(list, options, grows)
    i = 0
    list[0] = fit(options[:plus] + i) while (i += 1) < 2
    list << 1 if grows && list.size < 6
    list.size
  end

  def guarded
    yield
  ensure
    @total += 1
  end

  # Numbers each object, so that the text shows which are the same.
  def show(value, seen = {}.compare_by_identity)
    return value.is_a?(Proc) ? "proc" : value.inspect unless Box === value || Array === value || Pair === value
    return "##{seen[value]}" if seen[value]
    return "..." if seen.size > 24

    seen[value] = seen.size
    parts = Box === value ? [value.count, value.item, value.link, value.extra] : value.to_a.first(12)
    "#{value.class}#{'!' if value.frozen?}(#{parts.map { show(it, seen) }.join(' ')})"
  end

  def attempt(round)
    $sum = 0
    $notes = []
    start(round)
  rescue StandardError => error
    [error.class, error.message.split("#<").first, error.backtrace_locations.first(4).map { "#{it.lineno} #{it.label}" }]
  end

  # The first rounds are repeated until they are hot in every mode.
  def drive(rounds)
    40.times { attempt(it % 10) }
    rounds.times do |round|
      result = attempt(round)
      puts "#{round} #{$sum} #{$notes.last(6).join(',')} #{show([result, @total, @kept, @box])}"
    end
  end
end

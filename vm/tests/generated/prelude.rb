# What generated programs start with: each section where the program, or another section, has a word of its heading.
# Nothing here depends on time, addresses or the identity of numbers.

# drive
class Box
  attr_accessor :count, :item, :link, :extra

  def initialize(count, item = nil)
    @count = count
    @item = item
    @link = nil
  end

  def bump(by = 1) = @count += by
  def +(other) = Box.new((@count + other.count) % 1009, @item)
  def <=>(other) = @count <=> other.count
  def <(other) = (self <=> other) < 0
  def to_int = (@count += 1) % 4
  def to_s = "box"
  def inspect = "#<Box>"
end

# drive
class Driver
  def initialize
    @total = 0
    @kept = nil
    @box = Box.new(1)
    @list = [1, 2, 3]
  end

  def fit(number) = number.bit_length > 70 ? number % 1_000_003 : number
  def mix(number) = $sum = ($sum * 31 + number % 65_521) % 1_000_003
  def same(value) = value
  def tunable(number) = number + 1
  def once = yield
  def note(value) = (show(value, {}.compare_by_identity) if $line.bytesize < 600; nil)

  # Numbers each object, so that the text shows which are the same.
  def show(value, seen)
    kind = value.class
    return $line << " " << value.inspect.b if SIMPLE.key?(kind)
    return $line << " #" << seen[value].to_s if seen.key?(value)
    return $line << " ..." if seen.size > 24

    seen[value] = seen.size
    $line << " " << kind.to_s << (value.frozen? ? "!(" : "(")
    parts = parts_of(value, kind)
    show(parts.shift, seen) until parts.size == 0
    $line << ")"
  end

  def parts_of(value, kind)
    return [value.count, value.item, value.link, value.extra] if kind <= Box
    return ($line << value.b.dump << value.encoding.name; []) if kind <= String
    return value.first(12) if kind <= Array
    return value.to_a.first(6).flatten(1) if kind <= Hash

    kind <= Struct || kind <= Data ? value.deconstruct : []
  end

  # What is between tabs is not compared with CRuby, whose builtins have other frames.
  def explain(error)
    $line << " " << error.class.name << " " << error.message.b.split("#<").first.to_s
    places = error.backtrace_locations.first(4)
    $line << " #{places[0].lineno}\t"
    $line << " #{places[0].lineno} #{places.shift.label}" while places.size > 0 && !places[0].label.end_with?("#drive")
    $line << "\t"
  end

  def drive(rounds)
    round = -8
    while round < rounds
      $sum = 0
      $line = round.to_s.b
      begin
        # The first rounds come twice, so that they are hot in every mode.
        result = start(round < 0 ? round + 8 : round)
      rescue StandardError => error
        result = (explain(error); nil)
      end
      show([result, $sum, @total, @kept, @box], {}.compare_by_identity)
      $output << $line << "\n"
      round += 1
    end
  end
end
SIMPLE = [Integer, Float, Complex, NilClass, TrueClass, FalseClass, Symbol, Class, Range, Encoding].to_h { [it, true] }
LIMIT = 3
$output = "".b

# MAX MIN
MAX = 2**62 - 1
MIN = -2**62

# EDGES
EDGES = [0, 1, -1, 7, -8, 255, 256, 2**31, -2**31, 2**32 + 1, 2**53 + 1, 2**61, -2**61, MAX, MIN, MAX + 1, MIN - 1, 2**64].freeze

# FLOATS
FLOATS = [0.0, -0.0, 0.5, -2.5, 1e-320, 1e-80, 1e77, 1e300, 2.0**53, 2.0**62, -2.0**62, Float::INFINITY, Float::NAN].freeze

# ODDITIES
ODDITIES = [nil, true, false, :name, 3, -1.5, 2**70, "text".freeze, [1, 2].freeze, 1..2].freeze

# WORDS
WORDS = ["abc", "b1", "", "é1", "\xe9a", "\xe9b".b, "ab".encode("UTF-16LE"), "abcd1 " * 12].each(&:freeze)

# IDENTITY
IDENTITY = ->(value) { value }

# TABLE LONG
TABLE = { plus: 4, 1 => 5, "b1" => 6 }.freeze
# Long enough for its parts to share its elements.
LONG = (1..300).to_a

# LOCK
LOCK = Mutex.new

# Pair PAIR
Pair = Struct.new(:left, :right)
PAIR = Pair.new(1, 2)

# Point ORIGIN
Point = Data.define(:left, :right)
ORIGIN = Point.new(0, nil)

# FROZEN_BOX
FROZEN_BOX = Box.new(5, 1.5).freeze

# weight swap visit Crate
class Box
  def weight(scale: 2, offset: 0) = @count * scale + offset
  def swap(other) = (@count, other.count = other.count, @count)
  def visit = yield(@count, @item)
end

# Crate
class Crate < Box
  def initialize(count, item = :crate)
    @extra = 1
    super
  end

  def bump(by = 2) = super + 1
  def weight(scale: 3, **) = super - 1
  def visit = super { |count, item| yield count + 1, item }
end

# Loud
module Loud
  def shout = 1
  def bump(by = 4) = super(by) * 2
end

# Trigger
class Trigger
  def initialize(&action) = @action = action
  def to_int = (@action.call; 1)
  def coerce(number) = (@action.call; [number, 2])
end

# Key
class Key
  def initialize(number, &action) = (@number, @action = number, action)
  def hash = (@action.call; @number)
  def eql?(other) = Key === other
end

# Shape SHAPES
class Shape
  attr_accessor :side

  def initialize(side) = @side = side
  def area = side * side
  def double = area * 2
  def beats(other) = secret > other.secret ? 1 : 0
  protected def secret = @side % 3
end
SHAPES = Array.new(7) do |number|
  kind = Class.new(Shape) do
    define_method(:area) { super() + number } if number.odd?
    define_method(:initialize) { |side| @other = 1; super(side) } if number % 3 == 2
  end
  Object.const_set("Shape#{number}", kind).new(number)
end

# Wide
class Wide
  def initialize(first) = %i[@a @b @c @d @e @f @g @h @i @j].each { instance_variable_set(it, first) }
  def total = (@j += 1; @k = 2; @a + @j + @k)
end

# Ghost
class Ghost
  def method_missing(name, number) = number + name.size
  def respond_to_missing?(name, _) = name == :anything
end

# Tally $count
class Tally
  STEP = 2
  @count = 0
  @@shared = 1
  class << self
    attr_reader :count

    def advance(by) = @count += by

    def climb(by)
      i = 0
      @count += by while (i += 1) < 3
      @count
    end
  end
  def self.shared = @@shared
  def self.shared=(value)
    @@shared = value
  end
end
$count = 0

# Bag
class Bag
  include Enumerable

  def initialize(first, second) = (@first, @second = first, second)
  def each = (yield @first; yield @second; self)
end

# Refined
module Refined
  using(Module.new { refine(Integer) { def twice = self * 2 } })
  def self.double(number) = number.twice
end

# twice relay capture guarded poke
class Driver
  def twice(value) = (yield value; yield value + 1)
  def relay(value, &block) = twice(value, &block)
  def capture(&block) = block
  def poke(block, name, value) = block.binding.local_variable_set(name, value)

  def guarded
    yield
  ensure
    @total += 1
  end
end

# optional keywords gather listed options forward anonymous both relabel defaults unpack
class Driver
  def optional(first, second = first + 1, third = second * 2) = first - second + third
  def keywords(first, plus: 1, minus: plus - 2) = first + plus - minus
  def gather(first, *rest, last) = rest.size + first - last
  def listed(*values) = values
  def options(**given) = given.size + given.fetch(:plus, 0)
  def forward(...) = keywords(...)
  def anonymous(*, **, &) = maybe(keywords(*, **), &)
  def both(first, second) = [second, first]
  def relabel(**given) = keywords(given[:plus], **given)
  def defaults(first, given = {}) = first + given.fetch(:plus, 3) + (given[:minus] || 0)
  def unpack((first, (second, third))) = first - second + third
end

# descend maybe apply adder scaled first_over spread callback
class Driver
  def descend(depth, sum) = depth <= 0 ? sum : descend(depth - 1, sum + depth)
  def maybe(value) = block_given? ? yield(value) : value
  def apply(function, value) = function.call(value)
  def adder(number) = ->(more) { number += more }
  def first_over(list, least) = (list.each { return it if it && it > least }; 0)
  def spread(*values) = yield(*values)
  def callback(value, &block) = block ? block.call(value) : 0
  factor = 3
  define_method(:scaled) { |number, more = 0| number * factor + more }
end

# Texts
class Texts
  include Enumerable

  def initialize(*texts) = @texts = texts

  def each
    "mine" =~ /mine/
    @texts.each { yield it }
    $line << $&
  end
end

# matched
class Driver
  def matched(text) = text =~ /(\d)/ ? $1.to_i : 0
end

# Thread
Thread.report_on_exception = false

# measure advance record
class Driver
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
end

# either later
class Driver
  # Where these stay interpreted, a surprise reaches compiled code with no branch that it could leave at.
  def either(is_late, odd, usual) = is_late ? odd : usual
  def later(is_late) = (yield if is_late)
end

# builtin: true
# The constants of Date, and its methods that yield.

class Date
  class Error < ArgumentError; end

  VERSION = "3.5.1".freeze

  # A number beyond all others, which old programs and dumps use for the start of a calendar.
  class Infinity < Numeric
    def initialize(sign = 1)
      super()
      @d = sign <=> 0
    end

    def zero? = false
    def finite? = false
    def infinite? = d.nonzero?
    def nan? = d.zero?
    def abs = self.class.new
    def -@ = self.class.new(-d)
    def +@ = self.class.new(d)
    def to_f = d.zero? ? 0 : d * Float::INFINITY
    def coerce(other) = Numeric === other ? [-d, d] : super

    def <=>(other)
      return to_f <=> other.to_f if Infinity === other || (Float === other && other.infinite?)
      return d if Numeric === other
      return unless other.respond_to?(:coerce)

      left, right = other.coerce(self)
      left <=> right
    end

    protected

    # The sign, by the name that it has in CRuby's dumps. Those of Lazuli 0.1 have the other.
    def d = @d || @sign
  end

  def infinite? = false

  def step(limit, stride = 1)
    return __enumerator(:step, limit, stride) unless defined?(yield)

    direction = stride <=> 0
    raise ArgumentError, "#{stride.inspect} not comparable with 0" unless Integer === direction

    direction = direction.clamp(-1, 1)
    date = self
    while direction == 0 || date.__order(limit) != direction
      yield date
      date = date.__plus(stride)
    end
    self
  end

  def upto(last)
    return __enumerator(:upto, last) unless defined?(yield)

    date = self
    while date.__order(last) <= 0
      yield date
      date = date.__plus(1)
    end
    self
  end

  def downto(last)
    return __enumerator(:downto, last) unless defined?(yield)

    date = self
    while date.__order(last) >= 0
      yield date
      date = date.__plus(-1)
    end
    self
  end
end

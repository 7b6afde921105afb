# builtin: true

require "openssl"

module OpenSSL
  class BNError < OpenSSLError; end

  # An Integer that can change, with OpenSSL's rules: division rounds toward zero, and bits are those of the magnitude.
  class BN
    include Comparable

    CONSTTIME = 4

    class << self
      def rand(bits, top = 0, is_odd = false) = new(__bn_random(bits, top, is_odd))
      def rand_range(limit) = new(__bn_random_below(Support.integer(limit)))
      alias pseudo_rand rand
      alias pseudo_rand_range rand_range

      def generate_prime(bits, is_safe = true, step = nil, rest = nil)
        new(__bn_prime(bits, is_safe, step && Support.integer(step), rest && Support.integer(rest)))
      end
    end

    def initialize(source, base = 10)
      raise ArgumentError, "invalid value" if source.nil?

      @__value = Integer === source || BN === source ? source.to_i : parse(__as_string(source).b, __as_int(base))
    end

    def to_i = @__value || 0
    alias to_int to_i
    def to_bn = self
    def hash = [BN, to_i].hash
    def eql?(other) = BN === other && to_i == other.to_i
    def ==(other) = (Integer === other || BN === other) && to_i == other.to_i
    alias === ==
    def <=>(other) = to_i <=> Support.integer(other)
    alias cmp <=>
    def ucmp(other) = to_i.abs <=> Support.integer(other).abs
    def zero? = to_i == 0
    def one? = to_i == 1
    def odd? = to_i.odd?
    def negative? = to_i < 0
    def prime?(_checks = nil) = __bn_is_prime(to_i)
    def prime_fasttest?(_checks = nil, _tries_division = nil) = prime?
    def num_bits = to_i.abs.bit_length
    def num_bytes = (num_bits + 7) / 8
    def copy(other) = tap { @__value = Support.integer(other) }
    def get_flags(mask) = (@__flags || 0) & mask
    def pretty_print(printer) = printer.text("#<#{self.class} #{to_i}>")

    def set_flags(flags)
      @__flags = get_flags(-1) | __as_int(flags)
      nil
    end

    def to_s(base = 10)
      case __as_int(base)
      when 0 then to_mpi
      when 2 then zero? ? "".b : [hex_digits].pack("H*")
      when 10 then to_i.to_s
      when 16 then zero? ? "0" : "#{"-" if negative?}#{hex_digits}"
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end

    def coerce(other)
      case other
      when String then [other, to_s]
      when Integer then [other, to_i]
      else raise TypeError, "Don't know how to coerce"
      end
    end

    def +@ = like(to_i)
    def -@ = like(-to_i)
    def abs = like(to_i.abs)
    def sqr = like(to_i * to_i)
    def +(other) = like(to_i + Support.integer(other))
    def -(other) = like(to_i - Support.integer(other))
    def *(other) = like(to_i * Support.integer(other))
    def %(other) = like(to_i.remainder(divisor(other)))
    def **(other) = like(to_i**Support.integer(other).abs)
    def gcd(other) = like(to_i.gcd(Support.integer(other)))
    def <<(count) = dup.lshift!(count)
    def >>(other) = dup.rshift!(other)

    def /(other)
      rest = to_i.remainder(other = divisor(other))
      [like((to_i - rest) / other), like(rest)]
    end

    def mod_add(other, modulus) = like((to_i + Support.integer(other)) % divisor(modulus).abs)
    def mod_sub(other, modulus) = like((to_i - Support.integer(other)) % divisor(modulus).abs)
    def mod_mul(other, modulus) = like((to_i * Support.integer(other)) % divisor(modulus).abs)
    def mod_sqr(modulus) = mod_mul(self, modulus)
    def mod_sqrt(prime) = like(__bn_root(to_i, Support.integer(prime)))
    def mod_inverse(modulus) = like(__bn_inverse(to_i, Support.integer(modulus)))

    def mod_exp(exponent, modulus)
      is_secret = [self, exponent, modulus].grep(BN).any? { |number| number.get_flags(CONSTTIME) != 0 }
      like(__bn_power(to_i, Support.integer(exponent), divisor(modulus), is_secret))
    end

    def bit_set?(index) = to_i.abs[__as_int(index)] == 1
    def set_bit!(index) = change_magnitude(index) { |bits, at| bits | (1 << at) }
    def clear_bit!(index) = change_magnitude(index) { |bits, at| bits & ~(1 << at) }
    def mask_bits!(count) = change_magnitude(count) { |bits, kept| bits & ((1 << kept) - 1) }
    def lshift!(count) = change_magnitude(count) { |bits, places| bits << places }
    def rshift!(count) = change_magnitude(count) { |bits, places| bits >> places }

    private

    def like(value) = Support.adopt(self.class, value)
    def hex_digits = to_i.abs.to_s(16).upcase.rjust(num_bytes * 2, "0")
    def divisor(number) = Support.integer(number).nonzero? || raise(BNError, "div by zero")

    def adopt(value)
      @__value = value
    end

    def change_magnitude(count)
      raise BNError, "invalid shift" if (count = __as_int(count)) < 0

      bits = yield to_i.abs, count
      @__value = negative? ? -bits : bits
      self
    end

    def parse(text, base)
      case base
      when 0 then parse_mpi(text)
      when 2 then text.unpack1("H*").to_i(16)
      when 10, 16 then (text[base == 10 ? /\A-?\d+/ : /\A-?\h+/] or raise BNError, "invalid number").to_i(base)
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end

    # An MPI is a length and a magnitude, whose first bit is the sign.
    def parse_mpi(text)
      length, digits = text.unpack("NH*")
      raise BNError, "invalid length" unless length == text.bytesize - 4

      sign = 1 << ((length * 8) - 1)
      number = digits.to_i(16)
      number.anybits?(sign) ? sign - number : number
    end

    def to_mpi
      bytes = to_s(2)
      bytes = "\0".b + bytes if !zero? && num_bits % 8 == 0
      bytes.setbyte(0, bytes.getbyte(0) | 0x80) if negative?
      [bytes.bytesize, bytes].pack("Na*")
    end
  end
end

# builtin: true

# The contents of the universal types that are not plain Strings: `contents` writes them, and `read` reads them.
module OpenSSL
  module ASN1
    class Boolean
      private

      def contents
        raise TypeError, "Can't convert nil into Boolean" if value.nil?

        [value ? 0xff : 0].pack("C")
      end

      def read(contents)
        raise ASN1Error, "invalid length for boolean" unless contents.bytesize == 1

        @value = contents != "\0"
      end
    end

    class Null
      private

      def contents = value.nil? ? "" : raise(ASN1Error, "nil expected")

      def read(contents)
        raise ASN1Error, "null is wrong length" unless contents.empty?
      end
    end

    # A number in two's complement.
    module Whole
      private

      def contents
        number = Support.integer(value)
        length = (number.bit_length / 8) + 1
        [(number % (1 << (length * 8))).to_s(16).rjust(length * 2, "0")].pack("H*")
      end

      def read(contents)
        raise ASN1Error, "illegal zero content" if contents.empty?

        number = contents.unpack1("H*").to_i(16)
        number -= 1 << (contents.bytesize * 8) if contents.getbyte(0) >= 0x80
        raise ASN1Error, "illegal padding" if (number.bit_length / 8) + 1 < contents.bytesize

        @value = BN.new(number)
      end
    end
    private_constant :Whole
    Integer.include(Whole)
    Enumerated.include(Whole)

    class BitString
      attr_accessor :unused_bits

      def initialize(*)
        super
        @unused_bits = 0
      end

      private

      def contents
        unused = __as_int(unused_bits || 0)
        raise ASN1Error, "unused_bits for a bitstring value must be in the range 0 to 7" unless unused.between?(0, 7)

        bytes = [unused, __as_string(value)].pack("Ca*")
        bytes.setbyte(-1, bytes.getbyte(-1) >> unused << unused)
        bytes
      end

      def read(contents)
        raise ASN1Error, "string too short" if contents.empty?

        @unused_bits, @value = contents.unpack("Ca*")
        raise ASN1Error, "invalid bit string bits left" if @unused_bits > 7
      end
    end

    class ObjectId
      def self.register(numbers, short_name, long_name) = __oid_register(numbers, short_name, long_name).nil?

      def sn = __oid_find(value)&.dig(1, 0)
      def ln = __oid_find(value)&.dig(1, 1)
      alias short_name sn
      alias long_name ln
      def oid = dotted(contents)
      def ==(other) = ObjectId === other && oid == other.oid

      private

      def contents = DER.find_oid(value)[0]

      def read(contents)
        is_sound = !contents.empty? && contents.getbyte(-1) < 0x80 && !contents.match?(/(?:\A|[\x00-\x7f])\x80/n)
        raise ASN1Error, "invalid object encoding" unless is_sound && contents.bytesize <= 586

        @value = dotted(contents)
        @value = sn || @value
      end

      # The first two arcs share a number.
      def dotted(contents)
        first, *rest = contents.unpack("w*")
        root = [first / 40, 2].min
        [root, first - (root * 40), *rest].join(".")
      end
    end

    # A time in UTC, to the second. Its class says which `years` it has, and in which `pattern`.
    module Moment
      private

      def contents
        time = Time.at(Support.seconds(value)).utc
        raise ASN1Error, "illegal time value" unless years.cover?(time.year)

        time.strftime(years.size == 100 ? "%y%m%d%H%M%SZ" : "%Y%m%d%H%M%SZ")
      end

      def read(contents)
        found = pattern.match(contents) or raise ASN1Error, "bad time format: #{contents.inspect}"
        year, *rest = found.captures.map(&:to_i)
        @value = Time.utc(years.first + ((year - years.first) % years.size), *rest)
      rescue ArgumentError
        raise ASN1Error, "bad time format: #{contents.inspect}"
      end
    end
    private_constant :Moment

    class UTCTime
      include Moment

      private

      def years = 1950..2049
      def pattern = /\A(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?Z\z/
    end

    class GeneralizedTime
      include Moment

      private

      def years = 0..9999
      def pattern = /\A(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(?:(\d\d)(?:\.\d+)?)?Z\z/
    end
  end
end

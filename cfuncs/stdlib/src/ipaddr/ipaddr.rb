require "socket"

# An IPv4 or IPv6 address with a network mask. Its variables have CRuby's names, so that dumps of either load.
class IPAddr
  include Comparable

  VERSION = "1.2.8".freeze
  IN4MASK = (1 << 32) - 1
  IN6MASK = (1 << 128) - 1

  class Error < ArgumentError; end
  class InvalidAddressError < Error; end
  class AddressFamilyError < Error; end
  class InvalidPrefixError < InvalidAddressError; end

  # Addresses as text, to and from Integers.
  module Notation
    module_function

    # The family and the number.
    def parse(text)
      number = parse_ipv4(text)
      return [Socket::AF_INET, number] if number

      [Socket::AF_INET6, parse_ipv6(text) || raise(InvalidAddressError, "invalid address: #{text}")]
    end

    def parse_ipv4(text)
      return unless text.match?(/\A\d+(?:\.\d+){3}\z/)

      text.split(".").inject(0) do |number, octet|
        raise InvalidAddressError, "invalid address: #{text}" if octet.to_i > 255
        raise InvalidAddressError, "zero-filled number in IPv4 address is ambiguous: #{text}" if octet.match?(/\A0./)

        number << 8 | octet.to_i
      end
    end

    def parse_ipv6(text)
      text = text.sub(/(?<=:)\d+(?:\.\d+){3}\z/) { |quad| format("%08x", parse_ipv4(quad)).insert(4, ":") }
      before, after, extra = text.split("::", -1).map { |half| half.split(":", -1) }
      groups = [*before, *after]
      return if extra || !groups.all?(/\A\h{1,4}\z/) || (after ? groups.size > 7 : groups.size != 8)

      [*before, *["0"] * (8 - groups.size), *after].inject(0) { |number, group| number << 16 | group.hex }
    end

    def dotted(number) = [number].pack("N").bytes.join(".")
    def in_full(number) = number.to_s(16).rjust(32, "0").scan(/..../).join(":")

    # The first of the longest runs of zeros becomes `::`.
    def shortest(number)
      if number >> 32 == 0xffff || (0x10000..IN4MASK) === number
        return "::#{"ffff:" if number > IN4MASK}#{dotted(number)}"
      end

      text = ":#{in_full(number).split(":").map { |group| group.hex.to_s(16) }.join(":")}:"
      zeros = text.scan(/:0(?::0)+(?=:)/).max_by(&:size)
      (zeros ? text.sub("#{zeros}:", "::") : text).gsub(/\A:(?!:)|(?<!:):\z/, "")
    end
  end
  private_constant :Notation

  def self.new_ntoh(packed) = new(ntop(packed))

  def self.ntop(packed)
    unless packed.encoding == Encoding::BINARY
      raise InvalidAddressError, "invalid encoding (given #{packed.encoding}, expected BINARY)"
    end
    raise AddressFamilyError, "unsupported address family" unless [4, 16].include?(packed.size)

    number = packed.unpack1("H*").hex
    packed.size == 4 ? Notation.dotted(number) : Notation.in_full(number)
  end

  attr_reader :family

  def initialize(address = "::", family = Socket::AF_UNSPEC)
    if String === address
      read(address, family)
    else
      raise AddressFamilyError, "address family must be specified" if family == Socket::AF_UNSPEC

      set(address.to_i, family)
      @mask_addr = all_ones
    end
  end

  def &(other) = with(@addr & coerce_other(other).to_i)
  def |(other) = with(@addr | coerce_other(other).to_i)
  def ~ = with(@addr ^ all_ones)
  def >>(other) = with(@addr >> other)
  def <<(other) = with(@addr << other & all_ones)
  def +(other) = with(@addr + other)
  def -(other) = with(@addr - other)
  def succ = self + 1
  def mask(mask) = clone(freeze: false).mask!(mask)
  def to_i = @addr
  def ipv4? = @family == Socket::AF_INET
  def ipv6? = @family == Socket::AF_INET6
  def hash = [@addr, @mask_addr, @zone_id, ipv4?].hash
  def eql?(other) = other.instance_of?(self.class) && hash == other.hash && self == other
  def ==(other) = !other.nil? && (self <=> other) == 0

  def <=>(other)
    other = coerce_other(other)
    @addr <=> other.to_i if other.family == @family
  rescue StandardError
    nil
  end

  def include?(other)
    other = coerce_other(other)
    other.family == @family && begin_addr <= other.begin_addr && other.end_addr <= end_addr
  end
  alias === include?

  def to_range = self.class.new(begin_addr, @family)..self.class.new(end_addr, @family)
  def to_s = ipv4? ? to_string : "#{Notation.shortest(@addr)}#{@zone_id}"
  def to_string = "#{spell(@addr)}#{@zone_id}"
  def cidr = "#{self}/#{prefix}"
  def as_json(*) = @mask_addr == all_ones ? to_s : cidr
  def to_json(*) = "\"#{as_json}\""
  def netmask = spell(@mask_addr)
  def wildcard_mask = spell(@mask_addr ^ all_ones)
  def inspect = "#<#{self.class.name}: #{ipv4? ? "IPv4" : "IPv6"}:#{to_string}/#{netmask}>"
  def hton = [@addr.to_s(16).rjust(bits / 4, "0")].pack("H*")
  def prefix = bits - (@mask_addr ^ all_ones).bit_length

  def prefix=(length)
    raise InvalidPrefixError, "prefix must be an integer" unless Integer === length

    mask!(length)
  end

  def loopback? = ipv4_within?(0x7f000000, 8) || (ipv6? && @addr == 1)
  def link_local? = ipv4_within?(0xa9fe0000, 16) || (ipv6? && @addr >> 118 == 0xfe80 >> 6)

  def private?
    ipv4_within?(0x0a000000, 8) || ipv4_within?(0xac100000, 12) || ipv4_within?(0xc0a80000, 16) ||
      (ipv6? && @addr >> 121 == 0xfc >> 1)
  end

  def ipv4_mapped? = ipv6? && @addr >> 32 == 0xffff
  def ipv4_mapped = embedded(0xffff)
  def native = ipv4_mapped? || compatible? ? with(@addr & IN4MASK, Socket::AF_INET) : self

  def ipv4_compat?
    warn "IPAddr##{__method__} is obsolete", uplevel: 1 if $VERBOSE
    compatible?
  end

  def ipv4_compat
    warn "IPAddr##{__method__} is obsolete", uplevel: 1 if $VERBOSE
    embedded(0)
  end

  def reverse = ipv4? ? "#{to_s.split(".").reverse.join(".")}.in-addr.arpa" : ip6_arpa
  def ip6_arpa = "#{reversed_digits}.ip6.arpa"
  def ip6_int = "#{reversed_digits}.ip6.int"
  def zone_id = ipv6? ? @zone_id : raise(InvalidAddressError, "not an IPv6 address")

  def zone_id=(zone)
    raise InvalidAddressError, "not an IPv6 address" unless ipv6?
    raise InvalidAddressError, "invalid zone identifier for address" unless zone.nil? || /\A%\w+\z/.match?(zone)

    @zone_id = zone
  end

  protected

  attr_writer :mask_addr

  def begin_addr = @addr & @mask_addr
  def end_addr = @addr | (@mask_addr ^ all_ones)

  def set(number, family = @family)
    limit = { Socket::AF_INET => IN4MASK, Socket::AF_INET6 => IN6MASK }[family]
    raise AddressFamilyError, "unsupported address family: #{family}" unless limit
    raise InvalidAddressError, "invalid address: #{number}" unless number.between?(0, limit)

    @family = family
    @addr = number
    @mask_addr &&= @mask_addr & limit
    self
  end

  # Takes the length of a prefix, or a mask that is written as an address.
  def mask!(mask)
    length = String === mask ? prefix_in(mask) : mask
    raise InvalidPrefixError, "invalid length" unless length.between?(0, bits)

    @mask_addr = all_ones ^ (all_ones >> length)
    @addr &= @mask_addr
    self
  end

  private

  def bits = ipv4? ? 32 : 128
  def all_ones = ipv4? ? IN4MASK : IN6MASK
  def spell(number) = ipv4? ? Notation.dotted(number) : Notation.in_full(number)
  def with(...) = clone(freeze: false).set(...)
  def compatible? = ipv6? && @addr.between?(2, IN4MASK)
  def ipv4_within?(network, length) = (ipv4? || ipv4_mapped?) && ((@addr & IN4MASK) ^ network) >> (32 - length) == 0

  def coerce_other(other)
    return other if IPAddr === other

    String === other ? self.class.new(other) : self.class.new(other, @family)
  end

  def read(text, wanted_family)
    address, mask = text.split("/", 2)
    inside = address.to_s[/\A\[(.*:.*)\]\z/, 1] || address.to_s
    number, zone = inside.match(/\A(.*:.*)(%\w+)\z/)&.captures || inside
    @mask_addr = nil
    @family, @addr = Notation.parse(number)
    raise AddressFamilyError, "address family mismatch" unless [Socket::AF_UNSPEC, @family].include?(wanted_family)

    @zone_id = zone
    mask ? mask!(mask) : @mask_addr = all_ones
  end

  def prefix_in(mask)
    raise InvalidPrefixError, "leading zeros in prefix" if mask.match?(/\A0\d+\z/)
    return mask.to_i if mask.match?(/\A\d+\z/)

    family, number = Notation.parse(mask)
    raise InvalidPrefixError, "address family is not same" unless family == @family

    host = number ^ all_ones
    raise InvalidPrefixError, "invalid mask #{mask}" unless host.nobits?(host + 1)

    bits - host.bit_length
  end

  def embedded(marker)
    raise InvalidAddressError, "not an IPv4 address: #{@addr}" unless ipv4?

    with(marker << 32 | @addr, Socket::AF_INET6).tap { |made| made.mask_addr = @mask_addr | (IN6MASK ^ IN4MASK) }
  end

  def reversed_digits
    raise InvalidAddressError, "not an IPv6 address: #{@addr}" unless ipv6?

    @addr.to_s(16).rjust(32, "0").reverse.chars.join(".")
  end
end

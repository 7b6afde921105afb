# builtin: true

class Socket
  # One address of one of this machine's interfaces.
  class Ifaddr
    class << self
      undef_method :new
    end

    def name = @__name.dup
    def ifindex = @__index
    def flags = @__flags
    def addr = address(@__address)
    def netmask = address(@__mask)
    def broadaddr = (address(@__other_end) if flags.anybits?(IFF_BROADCAST))
    def dstaddr = (address(@__other_end) if flags.anybits?(IFF_POINTOPOINT))

    def inspect
      ends = { "" => addr, "netmask=" => netmask, "broadcast=" => broadaddr, "dstaddr=" => dstaddr }.compact
      parts = [name, flag_names.join(","), *ends.map { |label, address| label + address.inspect_sockaddr }]
      "#<#{self.class} #{parts.reject(&:empty?).join(" ")}>"
    end

    private

    def address(packed) = packed && Addrinfo.new(packed, packed.unpack1("S"))

    def adopt(fields)
      @__name, @__index, @__flags, @__address, @__mask, @__other_end = fields
      self
    end

    def flag_names
      known = Constants.constants.grep(/\AIFF_/).to_h { |name| [Constants.const_get(name), name[4..]] }
      rest = flags & ~known.keys.sum
      [*known.sort.filter_map { |bit, name| name if flags.anybits?(bit) }, *("0x#{rest.to_s(16)}" unless rest == 0)]
    end
  end
end

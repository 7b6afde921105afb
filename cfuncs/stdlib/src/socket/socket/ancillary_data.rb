# builtin: true

class Socket
  # A control message of `sendmsg` or `recvmsg`.
  class AncillaryData
    Support = BasicSocket.const_get(:Support)
    private_constant :Support

    class << self
      def int(family, level, type, number) = new(family, level, type, [__as_int(number)].pack("i"))

      def unix_rights(*streams)
        raise TypeError, "IO expected" unless streams.all?(IO)

        new(AF_UNIX, SOL_SOCKET, SCM_RIGHTS, streams.map(&:fileno).pack("i*")).__send__(:with_streams, streams)
      end

      def ip_pktinfo(address, index, source = address)
        new(AF_INET, IPPROTO_IP, IP_PKTINFO, [index, octets(source, AF_INET), octets(address, AF_INET)].pack("Ia4a4"))
      end

      def ipv6_pktinfo(address, index)
        new(AF_INET6, IPPROTO_IPV6, IPV6_PKTINFO, [octets(address, AF_INET6), index].pack("a16I"))
      end

      private

      def octets(address, family)
        packed = Support.packed(address)
        unless packed.unpack1("S") == family
          raise ArgumentError, "addr is not #{Support.name_of("AF", family)} sockaddr"
        end

        family == AF_INET ? packed[4, 4] : packed[8, 16]
      end
    end

    def initialize(family, level, type, data)
      @__family = Support.family(family)
      @__level = Support.level(@__family, level)
      @__type = Support.option(@__family, @__level, type, "SCM")
      @__data = __as_string(data)
    end

    def family = @__family
    def level = @__level
    def type = @__type
    def data = @__data
    def ipv6_pktinfo_addr = ipv6_pktinfo[0]
    def ipv6_pktinfo_ifindex = ipv6_pktinfo[1]

    def cmsg_is?(other_level, other_type)
      other_level = Support.level(family, other_level)
      [level, type] == [other_level, Support.option(family, other_level, other_type, "SCM")]
    end

    def int
      raise TypeError, "size differ.  expected as sizeof(int)=4 but #{data.bytesize}" unless data.bytesize == 4

      data.unpack1("i")
    end

    def unix_rights = rights? ? @__streams : raise(TypeError, "SCM_RIGHTS ancillary data expected")

    def timestamp
      unit = { SCM_TIMESTAMP => :usec, SCM_TIMESTAMPNS => :nsec }[type] if level == SOL_SOCKET && data.bytesize == 16
      unit ? Time.at(*data.unpack("q2"), unit) : raise(TypeError, "timestamp ancillary data expected")
    end

    def ip_pktinfo
      unless [level, type, data.bytesize] == [IPPROTO_IP, IP_PKTINFO, 12]
        raise TypeError, "IP_PKTINFO ancillary data expected"
      end

      index, *both = data.unpack("Ia4a4")
      source, address = both.map { |octets| Addrinfo.new([AF_INET, octets].pack("Sx2a4x8"), PF_INET) }
      [address, index, source]
    end

    def ipv6_pktinfo
      unless [level, type, data.bytesize] == [IPPROTO_IPV6, IPV6_PKTINFO, 20]
        raise TypeError, "IPV6_PKTINFO ancillary data expected"
      end

      octets, index = data.unpack("a16I")
      scope = octets.unpack1("n") >> 6 == 0x3fa ? index : 0
      [Addrinfo.new([AF_INET6, octets, scope].pack("Sx6a16I"), PF_INET6), index]
    end

    def inspect
      heading = Support.heading(family, level, type, "SCM")
      "#<#{self.class}: #{[*heading, *(shown(heading[2]) || data.dump)].join(" ")}>"
    end

    private

    def rights? = level == SOL_SOCKET && type == SCM_RIGHTS
    def with_streams(streams) = tap { @__streams = (streams.dup.freeze unless streams.empty?) }
    def interface(index) = Socket.getifaddrs.find { |found| found.ifindex == index }&.name || "ifindex:#{index}"

    # What `messages.rs` packs.
    def fields
      return [level, type, data, data.empty?] unless rights? && @__streams

      [level, type, @__streams.map { |stream| stream.__fileno }.pack("i*"), true] # rubocop:disable Style/SymbolProc
    end

    # Descriptors that have just arrived become streams, or are closed.
    def take_rights(keeps)
      return self unless rights?

      streams = data.unpack("i*").map { |descriptor| stream_for(descriptor) }
      keeps ? with_streams(streams) : tap { streams.each(&:close) }
    end

    def stream_for(descriptor)
      is_socket = __net_name(descriptor, false)[0] != -Errno::ENOTSOCK::Errno
      (is_socket ? Socket : IO).for_fd(descriptor)
    end

    def shown(name)
      case [name, data.bytesize]
      in ["RIGHTS", _] then data.unpack("i*") if data.bytesize % 4 == 0
      in ["CREDENTIALS", 12] then [*%w[pid uid gid].zip(data.unpack("iII")).map { _1.join("=") }, "(ucred)"]
      in ["TIMESTAMP" | "TIMESTAMPNS", 16] then timestamp.strftime(name == "TIMESTAMP" ? "%F %T.%6N" : "%F %T.%N")
      in ["PKTINFO", 12] then ip_pktinfo.map { |part| Integer === part ? interface(part) : part.ip_address }
      in ["PKTINFO", 20] then [ipv6_pktinfo_addr.ip_address, interface(ipv6_pktinfo_ifindex)]
      in ["HOPLIMIT", 4] then int
      else nil
      end
    end
  end
end

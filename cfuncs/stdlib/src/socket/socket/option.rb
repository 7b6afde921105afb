# builtin: true

class Socket
  # The value of an option, with its family, its level and its name.
  class Option
    Support = BasicSocket.const_get(:Support)
    private_constant :Support

    class << self
      def int(family, level, name, number) = new(family, level, name, [__as_int(number)].pack("i"))
      def byte(family, level, name, number) = new(family, level, name, [__as_int(number)].pack("C"))
      def bool(family, level, name, flag) = int(family, level, name, flag ? 1 : 0)
      def ipv4_multicast_loop(number) = int(AF_INET, IPPROTO_IP, IP_MULTICAST_LOOP, number)
      def ipv4_multicast_ttl(number) = int(AF_INET, IPPROTO_IP, IP_MULTICAST_TTL, number)

      def linger(is_on, seconds)
        is_on = { true => 1, false => 0, nil => 0 }.fetch(is_on, is_on)
        new(AF_UNSPEC, SOL_SOCKET, SO_LINGER, [is_on, seconds].pack("ii"))
      end
    end

    def initialize(family, level, name, data)
      @family = Support.family(family)
      @level = Support.level(@family, level)
      @optname = Support.option(@family, @level, name)
      @data = __as_string(data)
    end

    attr_reader :family, :level, :optname, :data
    alias to_s data
    def unpack(template) = data.unpack(template)
    def int = sized(4, "int").unpack1("i")
    def byte = sized(1, "char").unpack1("c")
    def bool = (data.bytesize == 1 ? byte : int) != 0
    def ipv4_multicast_loop = named(IPPROTO_IP, IP_MULTICAST_LOOP, "ipv4_multicast_loop").int
    def ipv4_multicast_ttl = named(IPPROTO_IP, IP_MULTICAST_TTL, "ipv4_multicast_ttl").int

    def linger
      named(SOL_SOCKET, SO_LINGER, "linger")
      is_on, seconds = sized(8, "struct linger").unpack("ii")
      [[false, true].fetch(is_on, is_on), seconds]
    end

    def inspect
      heading = Support.heading(family, level, optname, "SO")
      "#<#{self.class}: #{heading.join(" ")} #{shown(heading[2]) || data.dump}>"
    end

    private

    def named(wanted_level, name, what)
      level == wanted_level && optname == name ? self : raise(TypeError, "#{what} socket option expected")
    end

    def sized(size, type)
      return data if data.bytesize == size

      raise TypeError, "size differ.  expected as sizeof(#{type})=#{size} but #{data.bytesize}"
    end

    def shown(name)
      case [name, data.bytesize]
      in ["LINGER", 8] then linger.then { |is_on, seconds| "#{is_on ? "on" : "off"} #{seconds}sec" }
      in ["RCVTIMEO" | "SNDTIMEO", 16] then format("%d.%06dsec", *unpack("q2")) # rubocop:disable Style/FormatStringToken
      in ["PEERCRED", 12] then unpack("iII").then { |pid, user, group| "pid=#{pid} euid=#{user} egid=#{group} (ucred)" }
      in ["TYPE", 4] then Support.name_of("SOCK", int) || int
      in ["ERROR", 4] then "#{SystemCallError.new(nil, int).message} (#{int})"
      in [_, 4] then int unless name.start_with?("optname")
      else nil
      end
    end
  end
end

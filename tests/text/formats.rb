# format, pack and unpack.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

p format("%5s|%-5s|%.2s|%p|%c%c", "é", :b, "größe", nil, 8364, "xy"), format("%+05d %x %#b %o", 42, -255, 5, 2**70)
p "%.3f %e %g" % [2, 1234.5, "0.5"], "%2$s %1$s" % %w[a b], "%<n>03d %{s}" % {n: 7, s: :x}, "%*d|" % [-4, 1.9]
attempt { format("%d") }
attempt { format("%d", "x") }
attempt { format("%{absent}", {}) }
attempt { format("é%s", "\xFF".b) }
attempt { format("%s", "\xFF".b).encoding }

packed = [1, -2, 2**64 + 3, 0.5, "ab", "cd"].pack("C s> Q< G A3 Z*")
p packed, packed.unpack("C s> Q< G A3 Z*"), packed.unpack1("s>", offset: 1), "\1".unpack("C3")
p [233, 8364].pack("U*"), ["lazuli"].pack("m0"), [65].pack("@3C", buffer: +"x"), ["text"].pack("p").unpack("p")
"\1\2".unpack("C*") { p it }
attempt { [].pack("C") }
attempt { ["1"].pack("C") }
attempt { [1].pack("y") }
attempt { "\1\0\0\0\0\0\0\0".unpack("p") }

# Small inputs that ask a parser for far too much.

require "json"

def show
  p yield
rescue StandardError => error
  p error.class
end

epoch = Time.at(0, in: "UTC")
show { epoch.strftime("%9999999Y" * 2).size }
show { epoch.strftime("%999999Y" * 2).size }

show { format("%.3000000f", -12).then { [it.size, it[0, 6], it.count("0")] } }
show { format("%.3f %.0f %08.2f %.2f", 0, 7, -3, 10**20) }

["\"\x0F1e99999999", "f\x061", "0"].each { |top| show { Marshal.load("\4\bU:\rRational[\a#{top}i\6") } }
show { Marshal.load("\4\bU:\rRational[\ai\6i\b") }

show { JSON.parse("[-#{"9" * 10_000}, 1234567890123456789]") == [1 - 10**10_000, 1_234_567_890_123_456_789] }

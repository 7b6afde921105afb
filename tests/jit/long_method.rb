# Methods that are compiled only in part, or not at all.

def define(name, count, &) = eval("def #{name}(x)\ny = 0\n#{Array.new(count, &).join("\n")}\ny\nend")

define(:straight, 8000) { "y = (y + x * #{it}) & 0xffff" }
define(:loops, 120) { "i = 0; (y += x; i += 1) while i < 2" }
define(:locals, 1100) { "y += (v#{it} = x)" }

%i[straight loops locals].each { |name| p (1..30).sum { send(name, it) }, send(name, 2**61) }

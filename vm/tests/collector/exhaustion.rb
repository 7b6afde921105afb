# Each way of using up a small heap raises NoMemoryError, and leaves the VM able to go on.

def exhaust(name)
  # The fiber takes with it whatever stale words on a stack might keep alive.
  Fiber.new do
    yield []
    abort "#{name}: no error"
  rescue NoMemoryError
    nil
  end.resume
  abort "#{name}: cannot go on" unless Array.new(20_000) { it.to_s }.last == "19999"
end

exhaust(:absurd_string) { "x" * 2**40 }
exhaust(:large_string) { "x" * 100_000_000 }
exhaust(:large_array) { Array.new(10_000_000) }
exhaust(:strings) { |kept| loop { kept << "x" * 1000 } }
exhaust(:integers) { |kept| kept << 1 while true }
exhaust(:chain) { |kept| kept = [kept, 1, 2, 3, 4, 5, 6, 7] while true }
exhaust(:one_string) { text = +""; text << "x" * 500 while true }
exhaust(:doubling) { text = +"x"; loop { text += text } }
exhaust(:one_hash) { table = {}; (0..).each { table[it] = it } }
exhaust(:bignums) { |kept| number = 1 << 100_000; loop { kept << number += 1 } }
exhaust(:fibers) { |kept| loop { kept << Fiber.new { Fiber.yield }.tap(&:resume) } }
exhaust(:reading) { File.read("/dev/zero") }
exhaust(:split) { ("a " * 1_000_000).split }
exhaust(:flatten) { ([[1] * 100_000] * 100_000).flatten }
exhaust(:symbols) { |kept| (0..).each { kept << :"#{"x" * 1000}#{it}" } }
exhaust(:classes) { |kept| loop { kept << Class.new } }
exhaust(:disabled) { |kept| GC.disable; loop { kept << "x" * 1000 } }
200.times { "x" * 1_000_000 }
GC.enable
puts "done"

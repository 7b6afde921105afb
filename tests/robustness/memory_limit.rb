# Under a limit on memory, a result that does not fit raises.

def attempt(name)
  yield
  puts "#{name}: fits"
rescue NoMemoryError
  puts "#{name}: NoMemoryError"
end

Process.setrlimit(:AS, 1 << 30)

attempt(:format) { "%2000000000d" % 1 }
attempt(:pack) { [].pack("x2000000000") }
attempt(:digits) { ["1"].pack("H4000000000") }
attempt(:random) { Random.bytes(1 << 31) }

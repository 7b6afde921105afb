# Data that nests too deeply raises. CRuby has other limits, so the expected output is Lazuli's own.
require "stringio"
require "yaml"

def outcome(&)
  Fiber.new(&).resume
rescue SystemStackError, Psych::SyntaxError => error
  error.message
end

one, other = Array.new(2) { (1..100_000).inject([]) { |inner, _| [inner] } }
puts outcome { one.inspect }, outcome { one.hash }, outcome { one == other }, outcome { Marshal.dump(one) }
puts outcome { StringIO.new.puts(one) }
p outcome { one.flatten }
puts outcome { Psych::Parser.new.parse("- " * 10_001 + "1") }

shared = [1]
p StringIO.new.tap { it.puts(shared, [shared, [2].tap { it << it }]) }.string

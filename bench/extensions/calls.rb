# The nanoseconds that a call of a C function takes from a hot loop, which is included. It runs on any Ruby.
require_relative "../../tests/extensions/sample/build"

Dir.mktmpdir { |folder| require build_extension("trivial", folder, "-O2", source: __dir__) }

def Trivial.in_ruby(number) = number

ROUNDS = 100_000
TEXT = "text".freeze

["nothing", "next_integer(round)", "byte_count(TEXT)", "call_back(round)", "new_string"].each do |call|
  name = call[/\w+/]
  Object.class_eval(<<~RUBY, __FILE__, __LINE__ + 1)
    def #{name} # def nothing
      round = 0
      (Trivial.#{call}; round += 1) while round < ROUNDS # (Trivial.nothing; ...
    end
  RUBY
  seconds = Array.new(300) do
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    send(name)
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end
  puts format("%<name>-14s %<time>6.2f ns", name:, time: seconds.min / ROUNDS * 1e9)
end

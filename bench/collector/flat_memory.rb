# Makes and drops classes, symbols, shapes and evaluated methods that get hot, for BENCH_SECONDS (a minute by default).
# Prints the most resident memory in each sixth of the time, and fails if the last has 10% more than the second. Linux only.

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
def resident_mib = File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024.0

def churn(serial)
  mixin = Module.new { define_method(:"offset_#{serial}") { serial } }
  maker = Class.new { include mixin }
  maker.class_eval <<~RUBY
    LIMIT_#{serial} = 3
    def initialize = @count_#{serial} = 0
    def step_#{serial}(by_#{serial}: 1) = @count_#{serial} += by_#{serial} * LIMIT_#{serial}
    def run = 2000.times { step_#{serial}(by_#{serial}: 2) }.then { @count_#{serial} + offset_#{serial} }
  RUBY
  object = maker.new
  object.define_singleton_method(:"name_#{serial}") { :"value_#{serial}" }
  names = Array.new(20) { :"symbol_#{serial}_#{it}" }
  is_right = object.run == 12_000 + serial && [object].map(&:"name_#{serial}") == [:"value_#{serial}"]
  raise "wrong result in round #{serial}" unless is_right && names.last.name == "symbol_#{serial}_19"
end

period, rounds = Float(ENV.fetch("BENCH_SECONDS", 60)) / 6, 0
peaks = Array.new(6) do
  deadline, peak = now + period, 0
  while now < deadline
    50.times { churn(rounds += 1) }
    peak = [peak, resident_mib].max
  end
  puts format("%8d rounds: %.1f MiB", rounds, peak)
  peak
end
abort "memory has grown" if peaks.last > 1.1 * peaks[1]

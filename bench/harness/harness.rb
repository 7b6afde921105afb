# What a benchmark gets from `require "harness"`. The names are ruby-bench's, so its benchmarks run unchanged.

module Harness
  FEWEST_RUNS = 5
  MOST_RUNS = 10_000

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
end

# Repeats the block for BENCH_SECONDS, then reports the seconds of each run on one line. The line before it has the time of
# day at which the fifth ended, and the peak memory in KiB.
def run_benchmark(*, **)
  deadline = Harness.now + Float(ENV.fetch("BENCH_SECONDS", 2))
  durations = []
  warmed = nil
  until durations.size == Harness::MOST_RUNS || (durations.size >= Harness::FEWEST_RUNS && Harness.now >= deadline)
    started = Harness.now
    yield
    durations << Harness.now - started
    warmed = Time.now.to_f if durations.size == Harness::FEWEST_RUNS
  end
  puts "", "BENCH_COSTS #{warmed} #{File.read('/proc/self/status')[/^VmHWM:\s*(\d+)/, 1]}"
  puts "BENCH_TIMES #{durations.join(' ')}"
end

# Only one Ractor runs.
def make_shareable(object, **) = object

# The benchmark's gems must be installed, and its database filled.
def use_gemfile(**)
  Random.srand(1337)
  require "bundler/setup"
  require "random/formatter"
end

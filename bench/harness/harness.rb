# What a benchmark gets from `require "harness"`. The names are ruby-bench's, so its benchmarks run unchanged.

module Harness
  FEWEST_RUNS = 5
  MOST_RUNS = 10_000

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
end

# Repeats the block for BENCH_SECONDS, then reports the seconds of each run on one line.
def run_benchmark(*, **)
  deadline = Harness.now + Float(ENV.fetch("BENCH_SECONDS", 2))
  durations = []
  until durations.size == Harness::MOST_RUNS || (durations.size >= Harness::FEWEST_RUNS && Harness.now >= deadline)
    started = Harness.now
    yield
    durations << Harness.now - started
  end
  puts "", "BENCH_TIMES #{durations.join(' ')}"
end

# Only one Ractor runs.
def make_shareable(object, **) = object

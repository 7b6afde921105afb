# Times the cases whose names are given, in this process. Prints a line for each size of each: name, size, seconds
# for one run, and a checksum of the result.
require_relative "cases"

module CoreMethods
  SIZES = [100, 1000].freeze
  SECONDS = Float(ENV.fetch("BENCH_SECONDS", 0.2))
  BATCHES = 16

  # Processor time, so the compiler's and the collector's threads count too.
  def self.now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

  # A new class each time, so that no case or size inherits a profile. The result is kept, or it need not be made.
  def self.runner(expression, n)
    used = INPUTS.select { |name, _| expression.match?(/\b#{name}\b/) }
    Class.new.tap { it.class_eval(<<~RUBY) }.new(n)
      def initialize(n) = @inputs = [n, #{used.values.join(", ")}]
      def once(n, #{used.keys.push("_ = nil").join(", ")}) = (#{expression})
      def repeat(count)
        #{["n", *used.keys].join(", ")}, = @inputs
        count.times { @result = once(#{["n", *used.keys].join(", ")}) }
        @result
      end
    RUBY
  end

  def self.seconds_of(runner, count)
    started = now
    runner.repeat(count)
    now - started
  end

  # The median of the later half of the batches.
  def self.measure(runner)
    count = 1
    count *= 2 while seconds_of(runner, count) < SECONDS / BATCHES * 0.7
    Array.new(BATCHES) { seconds_of(runner, count) / count }.last(BATCHES / 2).sort[BATCHES / 4]
  end

  ARGV.product(SIZES) do |name, n|
    runner = runner(CASES.fetch(name), n)
    seconds = measure(runner)
    puts [name, n, seconds, runner.repeat(1).inspect.each_byte.inject(0) { |sum, byte| (sum * 31 + byte) % 1_000_003 }].join("\t")
  end
end

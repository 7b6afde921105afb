# Runs each case at its size and at four times that, and prints the CPU time and the peak memory of both runs, with
# their ratios. About 4 or less is linear.
#
#   vm bench/limits/growth.rb 'COMMAND [FLAGS]' [PATTERN]
#
# SCALE multiplies the sizes, CALLS is how often a case's method runs, and SECONDS_EACH bounds each run.
require "tmpdir"
require_relative "cases"

module Limits
  FACTOR = 4
  SCALE = Float(ENV.fetch("SCALE", 1))
  PRELUDE = <<~RUBY.freeze
    { CPU: #{Integer(ENV.fetch("SECONDS_EACH", 10))}, AS: 8 << 30, CORE: 0 }.each { Process.setrlimit(*it) }
    at_exit { puts File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1] }
    load ARGV.fetch(0)
  RUBY

  Run = Data.define(:seconds, :mebibytes, :failure) do
    def to_s = failure || format("%6.2f s %5d MiB", seconds, mebibytes)
  end

  def self.child_seconds = Process.times.then { it.cutime + it.cstime }

  def self.run(command, source, folder)
    script, output, errors = %w[case.rb output errors].map { File.join(folder, it) }
    File.write(script, source)
    before = child_seconds
    system(*command, "-e", PRELUDE, script, out: output, err: errors)
    failure = $?.signaled? ? "SIG#{Signal.signame($?.termsig)}" : File.binread(errors)[/\w+Error/] || "failed"
    Run.new(child_seconds - before, File.read(output).to_i / 1024.0, (failure unless $?.success?))
  end

  command, pattern = ARGV.fetch(0).split, Regexp.new(ARGV.fetch(1, ""))
  Dir.mktmpdir do |folder|
    CASES.select { |name, _| pattern.match?(name) }.each do |name, (size, source)|
      size = (size * SCALE).round
      small, large = [size, size * FACTOR].map { run(command, source.call(it), folder) }
      growth = format("%4.1fx %4.1fx", large.seconds / small.seconds, large.mebibytes / small.mebibytes)
      puts format("%-22s %7d  %18s  %18s  %s", name, size, small, large, (growth unless small.failure || large.failure))
      $stdout.flush
    end
  end
end

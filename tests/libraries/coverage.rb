# Counts of lines, branches and methods, also in code that gets hot.
require "coverage"
require "tmpdir"
require_relative "show"

SUBJECT = <<~RUBY.freeze
  # A comment.
  class Meter
    def grade(number)
      return :none if number.nil?

      first = number * 2; second = first + 1
      case number % 3
      when 0 then second&.abs
      when 1
        number > 100 ? :high : :low
      end
    ensure
      @last =
        number
    end

    def short = 1
    def unused
      raise "never"
    end

    def spin
      round = 0
      while round < 700
        round += 1
        next unless round.even?

        short
      end
    end
  end
  if false
    puts "dead"
  end
RUBY

def exercise(path)
  load path
  [nil, *1..300].each { |number| Meter.new.grade(number) }
  Meter.new.spin
end

Dir.mktmpdir do |folder|
  File.write(path = File.join(folder, "meter.rb"), SUBJECT)
  Coverage.start(:all)
  exercise(path)
  result = Coverage.result.fetch(path)
  p result[:lines], *result[:branches], *result[:methods].sort_by(&:to_s)
  p Coverage.line_stub(path) == result[:lines].map { |count| count && 0 }

  puts "-- suspended and cleared"
  Coverage.setup(lines: true)
  exercise(path)
  Coverage.resume
  Meter.new.grade(nil)
  Coverage.suspend
  Meter.new.grade(1)
  2.times { p Coverage.result(stop: false, clear: true).fetch(path)[:lines].compact }
  show { Coverage.suspend }
  Coverage.result

  puts "-- each line once"
  Coverage.start(oneshot_lines: true)
  2.times do
    Meter.new.grade(3) # This is still the code of the last measurement.
    p Coverage.result(stop: false, clear: true).keys
  end
  exercise(path)
  p Coverage.result.fetch(path).transform_values(&:uniq)
  show { Coverage.peek_result }
end

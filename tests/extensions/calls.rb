require_relative "sample/build"
require_extension "calls"

show { (1..3000).sum { |number| Calls.add(number, 1) } }
show { Calls.add(2**62, 2**61) }
[[1], [1, "2"], [nil, 1], [2**64, 0]].each { |arguments| show { Calls.add(*arguments) } }
show { %i[add as_array scan].map { |name| Calls.method(name).arity } }
show { [Calls.as_array, Calls.as_array(1, a: 2), Calls.as_array(*1..40).size] }

kept = [1, 2]
show { [Calls.overwrite(*kept), Calls.overwrite(kept), Calls.overwrite(*1..40), kept] }
show { Calls.scan(1, 2) }
show { Calls.scan(1, 2, 3, 4, 5, size: 6) { nil } }
show { Calls.scan(1, { size: 6 }) }
show { Calls.scan(1, 2, weight: 3) }
show { Calls.scan(1) }

show { [Calls.count(3).to_a, Calls.count(3).size, Calls.count(9) { |at| break at * 10 if at == 2 }] }
left, right = Array.new(2) { Calls.count(500) }
show { Array.new(500) { left.next + right.next }.sum }
show { left.next }
show { Calls.until_even([1, 3, 4, 5]) { |item| item * 100 } }
show { Calls.fail_with("é") }

def fail_when_hot(round) = round == 2999 ? Calls.fail_with(round) : Calls.add(round, round)

begin
  3000.times { |round| fail_when_hot(round) }
rescue KeyError => error
  puts error.backtrace_locations.first(2).map(&:label)
end

log = []
show { Calls.ensuring(log) { 1 } }
show { Calls.ensuring(log) { raise IOError, "inside" } }
show { catch(:out) { Calls.ensuring([]) { throw :out, :thrown } } }
show { log }
show { Calls.rescuing { raise EOFError, "rescued" } }
show { Calls.rescuing { raise "not rescued" } }
show { [Calls.protecting(false) { raise "stopped" }, $!] }
show { Calls.protecting(true) { raise "going on" } }
show { Calls.protecting(true) { break :broken } }

def dive = Calls.count(1) { dive }

begin
  dive
rescue SystemStackError => error
  puts error.class
end

greeter = Class.new { def greet(name) = +"hello #{name}" }.prepend(Calls::Loud)
show { [Calls.sum(1.5, 2), greeter.new.greet("you")] }

def with_local(local) = Calls.evaluate("local * 2") + local

show { (1..400).sum { |number| with_local(number) } }

show { (1..3000).sum { |number| ($doubled = number) && $doubled } }

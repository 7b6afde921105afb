def events(*kinds, show: ->(it) { [it.event, it.lineno, it.method_id] }, **options, &work)
  seen = []
  TracePoint.new(*kinds) { seen << show.(it) if it.path == __FILE__ }.enable(**options, &work)
  p seen
end

def total(numbers, start = 0)
  sum = start
  index = 0
  while index < numbers.size
    sum += numbers[index]; index += 1
  end
  return sum if sum > 100
  numbers.each do |number|
    sum += number
  end
  "#{sum}"
end

def careful
  raise IOError, "no"
rescue IOError
  :rescued
ensure
  @cleaned = true
end

# Code that is already compiled is traced too.
300.times { total([1, 2]) }
events(:line) { total([1, 2]) }
events(:call, :return, :b_call, :b_return) { total([1]) }
events(:line, :raise, :rescue, :return) { careful }
events(:return, :b_return, show: :return_value.to_proc) { total([200]) }
events(:raise, :rescue, show: :raised_exception.to_proc) { careful }
events(:c_call, :c_return, show: ->(it) { [it.event, it.defined_class, it.method_id, it.self] }) { "ab".upcase.size + 1 }
events(:c_return, show: :return_value.to_proc) { [3, 1].map(&:succ) }
events(:class, :end, show: ->(it) { [it.event, it.lineno, it.self] }) do
  class Traced
    define_method(:made) { |a, b = 1| a }
    alias other made
  end
end
events(:call, :b_call, :return, show: ->(it) { [it.event, it.method_id, it.callee_id, it.parameters] }) { Traced.new.other(1) }
events(:line, target: method(:total), target_line: 15) { careful && total([1, 2]) }
events(:script_compiled, show: :eval_script.to_proc) { eval("1 + 1") }

def sign(number)
  if number < 0
    :negative.to_s
  elsif number > 0
    [1].each { break :left }
  end
end
events(:line, :b_return, show: ->(it) { it.event == :line ? it.lineno : it.return_value }) { sign(1) }

# A handler reads and writes the traced frame.
point = TracePoint.new(:call) { it.binding.local_variable_set(:start, it.binding.local_variable_get(:numbers).size) }
p point.enable { total([1, 2]) }, total([1, 2])

# It starts and stops in the middle of a hot loop.
count = 0
point = TracePoint.new(:line) { count += 1 if it.path == __FILE__ }
sum = 0
3000.times do |round|
  point.enable if round == 2000
  sum += round
  point.disable if round == 2010
end
p count, sum

kinds = []
TracePoint.new(:thread_begin, :thread_end) { kinds << it.event }.enable(target_thread: nil) { Thread.new {}.join }
TracePoint.new(:fiber_switch) { kinds << it.event }.enable { Fiber.new { Fiber.yield }.resume }
p kinds

p((TracePoint.new(:call) { raise "from the handler" }.enable { total([]) } rescue $!))
p((point.lineno rescue $!), (TracePoint.new(:line) { it.return_value }.enable { total([]) } rescue $!))

seen = []
set_trace_func(proc { |event, _, line, name, _, owner| seen << [event, line, name, owner] if name == :careful })
careful
set_trace_func(nil)
p seen

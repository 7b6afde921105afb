def try
  p yield
rescue Exception => error
  puts "#{error.class}: #{error.message}"
end

doubler = Fiber.new { |first| first = Fiber.yield(first * 2) while first; :done }
p doubler.resume(1), doubler.resume(4), doubler.resume(nil), doubler.alive?
try { doubler.resume }
try { Fiber.yield }
try { Fiber.new { Fiber.current.resume }.resume }
try { Fiber.new { raise "inside" }.resume }
try { Fiber.new { break }.resume }
try { catch(:outer) { Fiber.new { throw :outer }.resume } }
p Fiber.new { |a, b: 0| [a, b] }.resume(1, b: 2)

waiting = Fiber.new { Fiber.yield rescue $!.message }
waiting.resume
p waiting.raise("sent in")

doomed = Fiber.new { begin; Fiber.yield; ensure; puts "cleaned up"; end }
doomed.resume
p doomed.kill.alive?

second = Fiber.new { |from| puts "second"; from.transfer(:back) }
p Fiber.new { second.transfer(Fiber.current) }.transfer

# $! and $~ belong to the fiber.
"outer" =~ /out/
handler = Fiber.new { "in" =~ /in/; begin; raise "own"; rescue; Fiber.yield; p [$!, $&]; end }
handler.resume
p [$!, $&]
handler.resume

Fiber[:depth] = 1
p Fiber.new { Fiber[:depth] += 1 }.resume, Fiber[:depth]

# What only a suspended stack refers to stays alive.
holders = Array.new(200) { |n| Fiber.new { kept = "item #{n}" * 3; 3.times { Fiber.yield; kept += "!" }; kept } }
results = nil
4.times { results = holders.map(&:resume); GC.start }
p results.last, results.sum(&:size)

# A new fiber inherits nothing from an abandoned one whose stack it gets.
3000.times { Fiber.new { catch(:stale) { Fiber.yield } }.resume }
GC.start
try { Fiber.new { throw :stale }.resume }

# A scheduler of the program's own runs non-blocking fibers.
class Rounds
  def initialize = @ready = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def kernel_sleep(_ = nil) = @ready.push(Fiber.current).then { Fiber.yield }
  def block(_, _ = nil) = Fiber.yield
  def unblock(_, fiber) = @ready << fiber
  def io_wait(*) = raise(NotImplementedError)
  def fiber_interrupt(fiber, exception) = fiber.raise(exception)
  def close = (@ready.shift.resume until @ready.empty?)
end
Thread.new do
  Fiber.set_scheduler(Rounds.new)
  queue = Queue.new
  Fiber.schedule { p queue.pop }
  Fiber.schedule { sleep 100; queue << :scheduled }
  puts "both wait"
end.join

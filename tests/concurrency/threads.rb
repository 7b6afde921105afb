Thread.report_on_exception = false
p Thread.new(1, 2) { |a, b| a + b }.value
begin
  Thread.new { raise ArgumentError, "from a thread" }.join
rescue => error
  p error
end

# A thread that never blocks does not starve the others.
stop = false
spinner = Thread.new { nil until stop; :stopped }
Thread.new { sleep 0.01; stop = true }
p spinner.value

lock, count = Mutex.new, 0
Array.new(4) { Thread.new { 200.times { lock.synchronize { seen = count; Thread.pass; count = seen + 1 } } } }.each(&:join)
p count
begin
  lock.synchronize { lock.lock }
rescue ThreadError => error
  p error, lock.locked?
end
Thread.new { lock.lock }.join
p lock.locked?

queue = SizedQueue.new(2)
producer = Thread.new { 6.times { queue << it }; queue.close }
p Enumerator.produce { queue.pop }.take_while(&:itself), producer.join.status
p Queue.new.pop(timeout: 0.01)

ready, condition = false, ConditionVariable.new
waiter = Thread.new { lock.synchronize { condition.wait(lock) until ready; :woken } }
Thread.pass until waiter.stop?
lock.synchronize { ready = true; condition.signal }
p waiter.value

sleeper = Thread.new { begin; sleep; rescue => e; p e; sleep; ensure; puts "killed"; end }
Thread.pass until sleeper.stop?
sleeper.raise "wake up"
Thread.pass until sleeper.stop?
p sleeper.kill.join.alive?

begin
  Thread.handle_interrupt(RuntimeError => :never) { Thread.current.raise "late"; p Thread.pending_interrupt? }
rescue => error
  p error
end

reader, writer = IO.pipe
listener = Thread.new { reader.read.size }
writer.write("x" * 300_000)
writer.close
p listener.value

begin
  Queue.new.pop
rescue Exception => error
  p error.class, error.message[/.*/]
end

trap(:USR1) { |number| puts Signal.signame(number) }
Process.kill(:USR1, $$)
sleep 0.01
last = Thread.new { begin; sleep; ensure; puts "ended at exit"; end }
Thread.pass until last.stop?

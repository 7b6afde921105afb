# Fibers and threads go as deep as CRuby's, and a fork keeps only the fiber that made it.
def descend(levels) = levels == 0 ? 0 : [1].each { return descend(levels - 1) + 1 }

p Fiber.new { descend(400) }.resume
p Thread.new { descend(800) }.value

Fiber.new do
  Process.wait(fork { puts Fiber.new { "transferred back" }.transfer })
end.resume
pid = Fiber.new { fork }.resume
p Process.wait2(pid).last.success?

queue = Queue.new
lock = Mutex.new
Thread.new { lock.synchronize { queue.pop } }
Thread.pass until queue.num_waiting == 1
Process.wait(fork { p queue.num_waiting, lock.locked?, Thread.list.size })

Thread.current.priority = 9
p Thread.current.priority, Thread.new { Thread.current.priority }.value

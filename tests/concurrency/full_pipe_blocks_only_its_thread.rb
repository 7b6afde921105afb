# A thread that is blocked writing to a full blocking pipe, such as a redirected stdout, leaves the others running.
require "io/nonblock"
_r, w = IO.pipe
w.nonblock = false
pid = fork do
  Thread.new { loop { w.puts "x" * 999 } }
  5.times { sleep 0.02 }
  exit!(0)
end
waiter = Process.detach(pid)
puts waiter.join(1.5) ? "the other thread went on" : (Process.kill(:KILL, pid) && "everything stopped")

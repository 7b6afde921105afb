require "io/nonblock"
require "timeout"
require_relative "sample/build"
require_extension "threads"

reader, writer = IO.pipe
reader.nonblock = false

def asleep(&)
  thread = Thread.new(&)
  thread.report_on_exception = false
  Thread.pass until thread.stop?
  thread
end

writer << "a"
show { blocking_read(reader.fileno, nil) }
show { blocking_read(9999, nil) }
show { asleep { blocking_read(reader.fileno, nil) }.tap { writer << "b" }.value }
show { asleep { blocking_read(9999, nil) }.value }
show { asleep { blocking_read(reader.fileno, writer.fileno) }.wakeup.value.chr }
show { asleep { blocking_read(reader.fileno, nil) }.tap { _1.raise(IOError, "sent") }.value }
show { asleep { blocking_read(reader.fileno, writer.fileno) }.kill.value }
show { Timeout.timeout(0.01) { blocking_read(reader.fileno, nil) } }
show { asleep { wait_until_readable(reader) }.tap { writer << "c" }.value }
show { wait_until_readable(writer) }

show { unlocked { unlocked { :nested } } }

def thread_seen_from_inside = unlocked { unlocked { Thread.pass || Thread.current } }

workers = Array.new(4) do |number|
  Thread.new { Array.new(number + 1) { thread_seen_from_inside } << calls_on_this_thread }
end
show { workers.map { |worker| worker.value.then { |*seen, count| [seen.uniq == [worker], count] } } }

$stdout.flush
child = fork { exit!(Thread.new { unlocked { 7 } }.value) }
show { Process.wait2(child).last.exitstatus }

# A callback can be interrupted, though it never blocks.
show { Timeout.timeout(0.01) { yielding { loop { nil } } } }

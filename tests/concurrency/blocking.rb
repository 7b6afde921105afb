# Whatever one thread waits for, the others run, and a Timeout ends the wait without leaving anything behind.
require "io/nonblock"
require "timeout"
require "tmpdir"

def interrupted(label, &)
  Timeout.timeout(0.05, &)
  puts "#{label}: returned"
rescue Timeout::Error
  puts "#{label}: timed out"
end

def asleep(thread) = thread.tap { Thread.pass until thread.stop? }

IO.pipe do |reader, writer|
  reader.nonblock = writer.nonblock = false
  interrupted(:read) { reader.read(1) }
  interrupted(:write) { writer.write("x" * 1_000_000) }
  p reader.nonblock?, writer.nonblock?
end

Dir.mktmpdir do |folder|
  File.mkfifo(fifo = "#{folder}/fifo")
  interrupted(:open_to_read) { File.open(fifo) }
  p((File.open(fifo, File::WRONLY | File::NONBLOCK) rescue $!.class))
  interrupted(:open_to_write) { File.open(fifo, "w") }
  feeder = Thread.new { File.write(fifo, "y" * 300_000) }
  p File.read(fifo).size, feeder.value

  holder, other = Array.new(2) { File.open("#{folder}/lock", "w") }
  holder.flock(File::LOCK_EX)
  interrupted(:flock) { other.flock(File::LOCK_EX) }
  holder.flock(File::LOCK_UN)
  sleep 0.01
  p holder.flock(File::LOCK_EX | File::LOCK_NB)
  locker = asleep(Thread.new { other.flock(File::LOCK_EX) })
  holder.close
  p locker.value
end

IO.popen("cat", "w") do |child|
  interrupted(:child) { Process.wait(child.pid) }
  interrupted(:any_child) { Process.wait }
end
p Process.last_status.success?
IO.pipe do |reader, _writer|
  reader.close_on_exec = false
  interrupted(:backquotes) { `exec cat /dev/fd/#{reader.fileno}` }
end
File.open("/dev/zero") do |zeros|
  Thread.handle_interrupt(Object => :on_blocking) { interrupted(:always_ready) { loop { zeros.read(1) } } }
end
interrupted(:busy) { nil while true }

# Long writes to one stream are not mixed.
IO.pipe do |reader, writer|
  writers = %w[a b c].map { |letter| Thread.new { writer.write(letter * 100_000, letter) } }
  p reader.read(300_003).squeeze.chars.sort
  writers.each(&:join)
end

# Closing wakes a reader, and the number can be waited for again.
2.times do
  reader, writer = IO.pipe
  waiter = asleep(Thread.new { reader.gets rescue $!.message })
  reader.close
  p waiter.value
  writer.close
end

# Threads that only hand over to each other do not starve one that sleeps.
ping, pong = Array.new(2) { Queue.new }
players = [[ping, pong], [pong, ping]].map { |from, to| Thread.new { loop { to << from.pop } } }
ping << :ball
sleep 0.02
players.each(&:kill)
puts "woke"

# A child has its own readiness queue.
IO.pipe do |reader, writer|
  waiter = asleep(Thread.new { reader.gets })
  Process.wait(fork { [reader.wait_readable(0.01), reader.close] })
  writer.puts "still heard"
  p waiter.value
end

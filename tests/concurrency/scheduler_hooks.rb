# A fiber scheduler is told of each kind of wait.
require "socket"
require "timeout"
require "tmpdir"
Warning[:experimental] = false

# Notes each call, and then does the work by blocking.
class Recorder
  attr_reader :calls

  def initialize = @calls = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def block(*) = note(:block) { sleep 0.005 }
  def unblock(*) = nil
  def kernel_sleep(*) = note(:kernel_sleep) { true }
  def fiber_interrupt(*) = nil
  def io_wait(io, events, timeout) = note(:io_wait) { io.wait(events, timeout) }
  def io_select(*args) = note(:io_select) { IO.select(*args) }
  def io_read(io, buffer, *args) = note(:io_read) { buffer.read(io, *args) }
  def io_write(io, buffer, *args) = note(:io_write) { buffer.write(io, *args) }
  def io_pread(io, buffer, *args) = note(:io_pread) { buffer.pread(io, *args) }
  def io_pwrite(io, buffer, *args) = note(:io_pwrite) { buffer.pwrite(io, *args) }
  def io_close(_descriptor) = note(:io_close) { false }
  def address_resolve(_name) = note(:address_resolve) { ["127.0.0.1"] }
  def timeout_after(seconds, *) = note(:timeout_after) { yield seconds }

  def note(name, &)
    @calls << name
    Fiber.blocking(&)
  end
end

def scheduled(label, recorder = Recorder.new)
  result = nil
  Thread.new do
    Fiber.set_scheduler(recorder)
    Fiber.schedule { result = yield }
  end.join
  puts "#{label}: #{result.inspect} #{recorder.calls.uniq}"
end

reader, writer = IO.pipe
scheduled(:write) { writer.puts("line") }
scheduled(:gets) { reader.gets }
scheduled(:select) { IO.select([reader], nil, nil, 0) }
scheduled(:wait) { writer.wait_writable.class }
scheduled(:close) { writer.close }
scheduled(:sleep) { sleep(9).class }
scheduled(:condition) { Mutex.new.then { |lock| lock.synchronize { ConditionVariable.new.wait(lock, 9).class } } }
scheduled(:queue) { Queue.new.pop(timeout: 0.001) }
scheduled(:timeout) { Timeout.timeout(9) { |seconds| seconds } }
scheduled(:lookup) { Addrinfo.tcp("only.the.scheduler.invalid", 80).ip_unpack }
Dir.mktmpdir do |folder|
  File.open("#{folder}/file", "w+") do |file|
    scheduled(:at_offsets) { [file.pwrite("abc", 1), file.pread(2, 2)] }
  end
end

# This one really suspends, so closing the stream has to interrupt the fiber.
class Suspender < Recorder
  undef io_read, io_close
  def io_wait(*) = Fiber.yield
  def fiber_interrupt(fiber, error) = @interrupt = -> { fiber.raise(error) }
  def kernel_sleep(*) = close

  def close
    interrupt = @interrupt
    @interrupt = nil
    interrupt&.call
  end
end

reader, _writer = IO.pipe
messages = []
scheduled(:closed_meanwhile, Suspender.new) do
  Fiber.schedule { messages << (reader.gets rescue $!.message) }
  reader.close
end
p messages

# Under a fiber scheduler, IO#wait_readable and waiting for a child process go through its hooks.
class Recorder
  attr_reader :calls

  def initialize = @calls = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def io_wait(_, _events, _timeout) = (@calls << :io_wait; false)
  def process_wait(pid, flags) = (@calls << :process_wait; Fiber.blocking { Process::Status.wait(pid, flags) })
  def block(*) = true
  def unblock(*) = nil
  def kernel_sleep(*) = true
  def fiber_interrupt(*) = nil
end
reader, _writer = IO.pipe
{
  wait_readable: -> { reader.wait_readable(0.01) }, wait: -> { reader.wait(IO::READABLE, 0.01) },
  system: -> { system("true") }, child: -> { Process.wait(spawn("true")) }
}.each do |name, job|
  recorder = Recorder.new
  Thread.new { Fiber.set_scheduler(recorder); Fiber.schedule(&job) }.join
  puts "#{name}: #{recorder.calls.uniq}"
end

# Interrupts a block that runs for too long.
module Timeout
  VERSION = "0.6.0"

  class Error < RuntimeError; end

  # Unwinds the block without being caught by its plain `rescue` clauses.
  class ExitException < Exception; end

  def timeout(seconds, error_class = nil, message = nil, &)
    return yield(seconds) if seconds.nil? || seconds.zero?
    raise ArgumentError, "Timeout sec must be a non-negative number" if seconds.negative?
    message ||= "execution expired"
    scheduler = Fiber.current_scheduler
    return scheduler.timeout_after(seconds, error_class || Error, message, &) if scheduler.respond_to?(:timeout_after)
    target, exit = Thread.current, ExitException.new(message)
    begin
      watcher = Thread.new do
        Thread.handle_interrupt(Object => :immediate) { sleep(seconds == Float::INFINITY ? nil : seconds) }
        error_class ? target.raise(error_class, message) : target.raise(exit)
      end
      yield seconds
    ensure
      watcher&.kill
    end
  rescue ExitException => caught
    caught.equal?(exit) ? raise(Error, message, caught.backtrace) : raise
  end
  module_function :timeout
end

# Interrupts a block that runs for too long.
module Timeout
  VERSION = "0.6.0"

  # Unwinds the block without being caught by its plain `rescue` clauses.
  class ExitException < Exception
    def exception(*) = self
  end

  class Error < RuntimeError
    # Gives the block an exception to unwind with, and turns that one into an Error.
    def self.handle_timeout(message)
      exit = ExitException.new(message)
      yield exit
    rescue ExitException => caught
      caught.equal?(exit) ? raise(self, message) : raise
    end
  end

  def self.timeout(seconds, error_class = nil, message = nil, &block)
    return yield(seconds) if seconds.nil? || seconds.zero?
    raise ArgumentError, "Timeout sec must be a non-negative number" if 0 > seconds

    message ||= "execution expired"
    scheduler = Fiber.current_scheduler
    limited = lambda do |reason|
      next scheduler.timeout_after(seconds, reason, message, &block) if scheduler.respond_to?(:timeout_after)

      with_alarm(seconds, reason, message) { yield seconds }
    end
    error_class ? limited.call(error_class) : Error.handle_timeout(message, &limited)
  end

  private def timeout(...) = Timeout.timeout(...)
end

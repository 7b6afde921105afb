# Interrupts a block that runs for too long.
module Timeout
  class Error < RuntimeError; end

  # Unwinds the block without being caught by its plain `rescue` clauses.
  class ExitException < Exception; end

  def timeout(seconds, error_class = nil, message = nil)
    return yield(seconds) if seconds.nil? || seconds.zero?
    raise ArgumentError, "Timeout sec must be a non-negative number" if seconds.negative?
    message ||= "execution expired"
    target, exit = Thread.current, ExitException.new(message)
    begin
      watcher = Thread.new do
        sleep(seconds)
        error_class ? target.raise(error_class, message) : target.raise(exit)
      end
      yield seconds
    rescue ExitException => caught
      caught.equal?(exit) ? raise(Error, message) : raise
    ensure
      watcher&.kill
    end
  end
  module_function :timeout
end

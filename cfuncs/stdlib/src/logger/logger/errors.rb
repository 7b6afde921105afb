class Logger
  class Error < RuntimeError; end
  class ShiftingError < Error; end
end

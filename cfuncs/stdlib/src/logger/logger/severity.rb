class Logger
  module Severity
    DEBUG, INFO, WARN, ERROR, FATAL, UNKNOWN = *0..5

    # Takes a number, or a name in any case.
    def self.coerce(severity)
      return severity if Integer === severity

      %w[debug info warn error fatal unknown].index(severity.to_s.downcase) ||
        raise(ArgumentError, "invalid log level: #{severity}")
    end
  end
end

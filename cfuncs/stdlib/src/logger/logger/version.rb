class Logger
  VERSION = "1.7.0".freeze
end

require_relative "logger/errors"
require_relative "logger/formatter"
require_relative "logger/log_device"
require_relative "logger/severity"
require_relative "logger/version"

# Writes messages that are severe enough to a stream or a file, each on a line with its time and severity.
class Logger
  include Severity

  SEV_LABEL = %w[DEBUG INFO WARN ERROR FATAL ANY].freeze

  attr_accessor :progname, :formatter

  # `shift_age` is how many files of `shift_size` bytes to keep, or "daily", "weekly" or "monthly".
  def initialize(device, shift_age = 0, shift_size = 1_048_576, level: DEBUG, progname: nil, formatter: nil,
                 datetime_format: nil, **options)
    @default_formatter = Formatter.new
    self.level = level
    self.progname = progname
    self.formatter = formatter
    self.datetime_format = datetime_format
    @logdev = device && device != File::NULL ? LogDevice.new(device, shift_age:, shift_size:, **options) : nil
  end

  def level = @fiber_levels&.[](Fiber.current) || @level
  alias sev_threshold level

  def level=(severity)
    @level = Severity.coerce(severity)
  end
  alias sev_threshold= level=

  # Sets the level for the block, in this fiber only.
  def with_level(severity)
    levels = @fiber_levels ||= {}.compare_by_identity
    outer = levels[Fiber.current]
    levels[Fiber.current] = Severity.coerce(severity)
    yield
  ensure
    outer ? levels[Fiber.current] = outer : levels.delete(Fiber.current)
  end

  def datetime_format = @default_formatter.datetime_format

  def datetime_format=(format)
    @default_formatter.datetime_format = format
  end

  # The message is the first that there is of `message`, the block's result and `progname`.
  def add(severity, message = nil, progname = nil)
    severity ||= UNKNOWN
    return true if @logdev.nil? || severity < level

    if message.nil? && block_given?
      message = yield
    elsif message.nil?
      message = progname.nil? ? @progname : progname
      progname = nil
    end
    @logdev.write(format_message(format_severity(severity), Time.now, progname.nil? ? @progname : progname, message))
    true
  end
  alias log add

  def debug(progname = nil, &) = add(DEBUG, nil, progname, &)
  def info(progname = nil, &) = add(INFO, nil, progname, &)
  def warn(progname = nil, &) = add(WARN, nil, progname, &)
  def error(progname = nil, &) = add(ERROR, nil, progname, &)
  def fatal(progname = nil, &) = add(FATAL, nil, progname, &)
  def unknown(progname = nil, &) = add(UNKNOWN, nil, progname, &)

  { debug: DEBUG, info: INFO, warn: WARN, error: ERROR, fatal: FATAL }.each do |name, severity|
    define_method(:"#{name}?") { level <= severity }
    define_method(:"#{name}!") { self.level = severity }
  end

  def <<(text) = @logdev&.write(text)
  def close = @logdev&.close

  def reopen(device = nil, shift_age = nil, shift_size = nil, **options)
    @logdev&.reopen(device, shift_age:, shift_size:, **options)
    self
  end

  private

  def format_severity(severity) = SEV_LABEL[severity] || "ANY"
  def format_message(...) = (@formatter || @default_formatter).call(...)
end

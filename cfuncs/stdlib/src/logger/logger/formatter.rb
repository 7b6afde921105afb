class Logger
  # Makes lines such as `I, [2026-01-02T03:04:05.000006 #789]  INFO -- name: message`.
  class Formatter
    attr_accessor :datetime_format

    def call(severity, time, progname, message)
      label = severity.to_s
      "#{label[0]}, [#{format_datetime(time)} ##{Process.pid}] #{label.rjust(5)} -- #{progname}: #{msg2str(message)}\n"
    end

    # Subclasses count on the names of these two.
    private

    def format_datetime(time) = time.strftime(@datetime_format || "%Y-%m-%dT%H:%M:%S.%6N")

    def msg2str(message)
      case message
      when ::String then message
      when ::Exception then "#{message.message} (#{message.class})\n#{message.backtrace&.join("\n")}"
      else message.inspect
      end
    end
  end
end

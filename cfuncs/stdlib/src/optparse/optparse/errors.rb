class OptionParser
  # Something wrong with the command line. `args` are the words at fault.
  class ParseError < RuntimeError
    attr_reader :args
    attr_writer :reason
    # Called with the first word, for more to say.
    attr_accessor :additional

    def initialize(*args, additional: nil)
      super()
      @args = args
      @additional = additional
    end

    # The class's name in words, such as "invalid option", unless one has been set.
    def reason
      return @reason if @reason
      return self.class::Reason if self.class.const_defined?(:Reason)

      named = self.class.ancestors.find { |kind| kind.name&.start_with?("OptionParser::") }
      named.name.split("::").last.gsub(/\B[A-Z]/, " \\0").downcase
    end

    # Puts the words back, to go on after the error.
    def recover(argv) = argv.unshift(*@args)

    def set_option(option, holds_argument)
      holds_argument ? @args[0] = option : @args.unshift(option)
      self
    end

    def message = "#{reason}: #{@args.join(" ")}#{@additional&.call(@args.first)}"
    alias to_s message
    def inspect = "#<#{self.class}: #{@args.join(" ")}>"
  end

  class AmbiguousOption < ParseError; end
  class NeedlessArgument < ParseError; end
  class MissingArgument < ParseError; end
  class InvalidOption < ParseError; end
  class InvalidArgument < ParseError; end
  class AmbiguousArgument < InvalidArgument; end
end

class OptionParser
  # Reads the arguments of `on`, which may come in any order.
  class Declaration
    STYLES = { NONE: Switch::NoArgument, REQUIRED: Switch::RequiredArgument, OPTIONAL: Switch::OptionalArgument }.freeze

    def initialize(parser, parts, block)
      @parser = parser
      @block = block
      @short = {}
      @long = {}
      @negatable = []
      @desc = []
      parts.each { |part| read(part) }
    end

    # The switch, its short and long names, and the switch and the names that turn it off. With no name, it is text.
    def to_a
      return [@pattern ? build(Switch) : @desc, [], []] if @short.empty? && @long.empty?

      off = Switch::NoArgument.new(nil, proc { false }, @short.keys, @long.keys, nil, [], @block) if @negatable.any?
      [build(@style || Switch::NoArgument), @short.values, @long.values, off, @negatable.map { |name| "no-#{name}" }]
    end

    private

    def build(style)
      type = @type || @parser.type_for(@implied_type || (style == Switch::NoArgument ? Object : NilClass))
      converter = @pattern && !@type ? @pattern.then { |it| it.converter if it.respond_to?(:converter) } : type.last
      style.new(@pattern || type.first, converter, @short.keys, @long.keys, @arg, @desc, @block, @range)
    end

    def read(part)
      return read_type(part) if !(String === part) && @parser.type_for(part)

      case part
      when String then read_text(part)
      when Proc, Method then @block = part.to_proc
      when Array, Hash, Set then @pattern = Choices.new(part)
      when Range then @range = part
      when Module then raise ArgumentError, "unsupported argument type: #{part}"
      when *STYLES.keys then @style = STYLES[part]
      else part.respond_to?(:match) && !(Symbol === part) ? @pattern = part : @desc << part.to_s
      end
    end

    def read_type(type)
      raise ArgumentError, "argument type given twice: #{type}" if @type

      @type = @parser.type_for(type)
    end

    def read_text(text)
      if (found = text.match(/\A--(\[no-\])?([^\[\]=\s]*)(.+)?/))
        read_long(*found.captures)
      elsif (found = text.match(/\A-(\[\^?\]?(?:[^\\\]]|\\.)*\])(.+)?/))
        @short["-#{found[1]}"] = Regexp.new(found[1])
        read_argument(found[2])
      elsif (found = text.match(/\A-(.)(.+)?/))
        @short["-#{found[1]}"] = found[1]
        read_argument(found[2])
      elsif text.start_with?("=")
        read_argument(text)
      elsif !text.empty?
        @desc << text
      end
    end

    def read_long(negation, name, argument)
      key = name.downcase.tr("_", "-")
      @implied_type ||= Object if negation
      @implied_type ||= FalseClass if name.start_with?("no-") && !argument && !@style
      @negatable << key if negation
      @long["--#{negation}#{name}"] = key
      read_argument(argument)
    end

    def read_argument(argument)
      return unless argument

      style = Switch.guess(argument)
      are_both_optional = ([@style, style] - [Switch::OptionalArgument, Switch::PlacedArgument]).empty?
      if @style && @style != style && !are_both_optional
        raise ArgumentError, "#{argument}: incompatible argument styles\n  #{@style}, #{style}"
      end

      @style = style unless @style == Switch::PlacedArgument
      @arg = argument
    end
  end
  private_constant :Declaration
end

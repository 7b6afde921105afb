class OptionParser
  # One option. Its subclass says how it takes an argument.
  class Switch
    # `short`, `long` and `arg` are as the help shows them.
    attr_reader :pattern, :conv, :short, :long, :arg, :desc, :block

    # The subclass for the way that an argument is written after a name.
    def self.guess(arg)
      case arg
      when "", nil then NoArgument
      when /\A=?\[/ then OptionalArgument
      when /\A\s+\[/ then PlacedArgument
      else RequiredArgument
      end
    end

    def initialize(pattern = nil, conv = nil, short = [], long = [], arg = nil, desc = [], block = nil, range = nil,
                   &given)
      @pattern = pattern
      @conv = conv
      @short = short
      @long = long
      @arg = arg
      @desc = desc
      @block = block || given
      @range = range
    end

    def switch_name = (long.first || short.first).sub(/\A-+(?:\[no-\])?/, "")
    def match_nonswitch?(word) = short.empty? && long.empty? && pattern&.match(word)

    # What its block makes of a value. A lambda is given only as much as it takes.
    def deliver(value)
      return value unless block
      return block.call if block.lambda? && (block.arity == 0 || (value.nil? && block.arity == -1))

      block.call(value)
    end

    # Its lines of the help, with only those of its names that are still its own.
    def summary_lines(shorts, longs, width, limit)
      names = name_lines(shorts, longs, limit)
      lines = []
      lines << names.shift while names.any? && names.first.size > width
      texts = desc.dup
      while names.any? || texts.any?
        name = names.shift.to_s
        text = texts.shift
        lines << (text.nil? || text.empty? ? name : "#{name.ljust(width)} #{text}")
      end
      lines
    end

    private

    def name_lines(shorts, longs, limit)
      lines = [shorts.join(", ")]
      longs.each do |name|
        is_too_long = lines.last.size + name.size + (lines.one? ? arg.to_s.size : 0) >= limit
        lines << +"" if is_too_long && shorts.any?
        lines.last << (lines.last.empty? ? "    " : ", ") << name
      end
      lines.first << (lines.one? ? arg : "#{arg.sub(/\A(\[?)=/, "\\1")},") if arg
      lines
    end

    # The texts that the pattern finds, if it matches all of the argument.
    def parts_of(text)
      return [text] unless pattern

      found = pattern.match(text) or return
      parts = String === found ? [found] : found.to_a
      parts if !(String === parts.first) || parts.first == text
    end

    def value_of(text)
      parts = text ? parts_of(text) || raise(InvalidArgument, text) : []
      value = parts.size > 1 ? parts : parts.first
      value = conv.call(*parts) if conv
      raise InvalidArgument, text if text && @range && !@range.include?(value)

      value
    end

    # In each, `take` gives the value from the text that is attached to the name, or else from the next word.

    class NoArgument < Switch
      def take(attached, _words) = attached ? raise(NeedlessArgument, attached) : value_of(nil)
    end

    class RequiredArgument < Switch
      def take(attached, words) = value_of(attached || words.shift || raise(MissingArgument))
    end

    class OptionalArgument < Switch
      def take(attached, _words) = value_of(attached)
    end

    class PlacedArgument < Switch
      def take(attached, words)
        fits = !attached && words.any? && !words.first.b.match?(/\A-./m) && parts_of(words.first)
        value_of(fits ? words.shift : attached)
      end
    end
  end
end

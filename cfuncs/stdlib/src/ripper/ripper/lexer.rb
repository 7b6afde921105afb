require "ripper" unless defined?(Ripper)

class Ripper
  # The tokens of a text, with the white space between them, which Prism leaves out.
  class Lexer < Ripper
    State = Prism::Translation::Ripper::Lexer::State

    # A token, or an error with its message.
    class Elem
      FIELDS = %i[pos event tok state message].freeze
      private_constant :FIELDS

      attr_accessor(*FIELDS)

      def initialize(pos, event, tok, state, message = nil)
        @pos = pos
        @event = event
        @tok = tok
        @state = State.new(state.to_i)
        @message = message
      end

      def [](key) = (Integer === key ? FIELDS[key] : (key if FIELDS.include?(key)))&.then { |name| public_send(name) }
      def to_a = [pos, event, tok, state, *message]
      def inspect = "#<#{self.class}: #{event}@#{pos.join(":")}:#{state}: #{tok.inspect}#{": #{message}" if message}>"
    end

    def errors = @errors || []
    def tokenize(**options) = lex(**options).map { |token| token[2] }
    def lex(raise_errors: false) = parse(raise_errors:).map(&:to_a)
    def scan = (parse + errors).sort_by.with_index { |element, at| [*element.pos, element.message ? -1 : at] }

    def parse(raise_errors: false)
      lexed = Prism.lex_compat(source, filepath: filename, line: lineno, version: "current", encoding: source.encoding)
      raise SyntaxError, lexed.errors[0].message if raise_errors && lexed.failure?

      offsets = source.b.each_line.with_object([0]) { |line, all| all << (all[-1] + line.size) if line.end_with?("\n") }
      @text = Prism::Source.for(source, lineno, offsets)
      tokens = with_spaces(lexed.value.flat_map { |token| elements(*token.to_a) })
      @errors = lexed.errors.map { |error| error_element(error, tokens) }
      tokens
    end

    private

    # The space between words is a token for each line.
    def elements(position, event, text, state)
      return [] if event == :on_sp
      return [Elem.new(position, event, text, state)] unless event == :on_words_sep

      text.lines.map.with_index { |line, at| Elem.new(at == 0 ? position : [position[0] + at, 0], event, line, state) }
    end

    def offset_of(token) = @text.offsets[token.pos[0] - @text.start_line] + token.pos[1]

    def with_spaces(tokens)
      at = 0
      state = EXPR_BEG
      all = tokens.sort_by.with_index { |token, index| [*token.pos, index] }.flat_map do |token|
        start = offset_of(token)
        spaces = spaces(at, start, state)
        at = [at, start + token.tok.bytesize].max
        # A comment has the state of what comes before it, and the end of its line changes that afterwards.
        after = token.state
        token.state = State.new(state.to_i) if token.event == :on_comment
        state = after
        spaces << token
      end
      all.concat(spaces(at, @text.source.bytesize, state))
    end

    # A backslash that continues a line is a token of its own.
    def spaces(from, to, state)
      gap = to > from ? @text.source.byteslice(from...to) : ""
      return [] unless gap.b.match?(/\A(?:\s|\\\r?\n)+\z/)

      gap.scan(/\\\r?\n|\s+/).map do |space|
        Elem.new([@text.line(from), @text.column(from)], :on_sp, space, state).tap { from += space.bytesize }
      end
    end

    def error_element(error, tokens)
      position = [error.location.start_line, error.location.start_column]
      state = tokens.bsearch { |token| (token.pos <=> position) >= 0 }&.state || EXPR_BEG
      Elem.new(position, :on_parse_error, error.location.slice, state, error.message)
    end
  end
end

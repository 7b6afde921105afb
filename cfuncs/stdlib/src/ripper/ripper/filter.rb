require "ripper" unless defined?(Ripper)

class Ripper
  # Folds the tokens of a text: each goes to `on_EVENT` or else to `on_default`, with what the last one gave.
  class Filter
    def initialize(source, filename = "-", lineno = 1)
      @__lexer = Lexer.new(source, filename, lineno)
      @__position = @__state = nil
    end

    def filename = @__lexer.filename
    def lineno = @__position&.first
    def column = @__position&.last
    def state = @__state

    def parse(data = nil)
      @__lexer.lex.each do |position, event, text, state|
        @__position = position
        @__state = state
        data = respond_to?(event, true) ? __send__(event, text, data) : on_default(event, text, data)
      end
      data
    end

    private

    def on_default(_event, _text, data) = data
  end
end

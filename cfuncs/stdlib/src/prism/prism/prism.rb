# builtin: true

# The native half of Prism. The user's `prism.rb` requires it, once the classes of the nodes are there.
require "prism/lazuli/options"
require "prism/lazuli/run"

module Prism
  # That of the Ruby half, which only its serializer knows.
  VERSION = File.read(File.join(File.dirname(const_source_location(:Node)[0]), "serialize.rb"), 4096)
                .scan(/(?:MAJOR|MINOR|PATCH)_VERSION = (\d+)/).join(".").force_encoding(Encoding::UTF_8).freeze

  class << self
    def parse(text, **options) = Run.new(text, options, tree: true).then { |run| run.result(ParseResult, run.tree) }
    def lex(text, **options) = Run.new(text, options, tokens: true).then { |run| run.result(LexResult, run.tokens) }
    def parse_comments(text, **options) = Run.new(text, options).comments
    def parse_success?(text, **options) = Run.new(text, options).success?
    def parse_failure?(text, **options) = !parse_success?(text, **options)
    def profile(text, **options) = Run.new(text, options).then { nil }
    def dump(*, **) = raise(NotImplementedError, "Prism.dump is not implemented")

    def parse_lex(text, **options)
      run = Run.new(text, options, tree: true, tokens: true)
      run.result(ParseLexResult, [run.tree, run.tokens])
    end

    # It reads up to the end, or to an `__END__` that is not inside a string.
    def parse_stream(stream, **options)
      text = +""
      while (line = stream.gets)
        text << line
        break if line.chomp == "__END__" && parse_success?(text, **options)
      end
      parse(text, **options)
    end

    {
      parse_file: :parse, lex_file: :lex, parse_lex_file: :parse_lex, parse_file_comments: :parse_comments,
      parse_file_success?: :parse_success?, parse_file_failure?: :parse_failure?, profile_file: :profile,
      dump_file: :dump
    }.each do |name, for_text|
      define_method(name) do |path, **options|
        __send__(for_text, File.binread(Options.text(path)), filepath: path, **options)
      end
    end
  end

  class << StringQuery
    %i[local? constant? method_name?].each_with_index do |name, at|
      define_method(name) do |text|
        (__prism_classify(text) or raise ArgumentError, "Invalid or non ascii-compatible encoding")[at]
      end
    end
  end
end

# builtin: true

module Prism
  # One parse, whose findings become objects of the Ruby half.
  class Run
    # The tokens that Prism 2 tells apart, and what they were before.
    OLD_TOKENS = {
      BRACE_LEFT_ARGUMENT: :BRACE_LEFT, BRACE_LEFT_HASH: :BRACE_LEFT, KEYWORD_DO_BLOCK: :KEYWORD_DO,
      KEYWORD_DO_LAMBDA: :KEYWORD_DO, NEWLINE_TERMINATOR: :IGNORED_NEWLINE,
      PARENTHESIS_LEFT_GROUPING: :PARENTHESIS_LEFT, XSTRING_BEGIN: :BACKTICK
    }.freeze
    # What has `new` for each type of node: for plain trees, and for frozen ones.
    CONSTRUCTORS = { false => {}, true => {} }.freeze

    def self.location(source, packed) = Location.new(source, packed >> 32, packed & 0xffff_ffff)

    # Stands in for a class that has other fields than the parser's node, or whose instances are to be frozen.
    class Adapter
      def initialize(type, wanted, given, freezes)
        @type = type
        @wanted = wanted
        @places = wanted.size == given.size ? [*0...wanted.size] : wanted.map { |name| given.index(name) }
        @freezes = freezes
      end

      def new(source, id, location, flags, *given)
        fields = @places.map { |at| at && given[at] }
        return @type.new(source, id, location, flags, *fields) unless @freezes

        fields = fields.zip(@wanted).map do |field, name|
          field && name.end_with?("_loc") ? Run.location(source, field) : field
        end
        @type.new(source, id, Run.location(source, location).freeze, flags, *fields.each(&:freeze)).freeze
      end
    end

    attr_reader :tree

    def initialize(text, options, tree: false, tokens: false)
      @freezes = options[:freeze] ? true : false
      settings = Options.settings(options)
      constructors = CONSTRUCTORS[@freezes] if tree
      found = __prism_parse(Options.text(text), settings, tokens, constructors) do |name, detail, offsets|
        name ? constructors[name] = constructor(name, detail) : source(detail, options[:line] || 1, offsets)
      end
      @source, @tree, @comments, @magic_comments, @data, @errors, @warnings, @tokens = found
    end

    def success? = @errors.empty?

    def comments
      list(@comments) { |place, is_document| (is_document ? EmbDocComment : InlineComment).new(location(place)) }
    end

    def tokens
      list(VERSION.start_with?("0.", "1.") ? old_tokens : @tokens) do |type, place, state|
        value = @source.source.byteslice(place >> 32, place & 0xffff_ffff)
        [finish(Token.new(@source, type, finish(value), @freezes ? location(place) : place)), state]
      end
    end

    def result(type, value)
      magic_comments = list(@magic_comments) { |key, text| MagicComment.new(location(key), location(text)) }
      errors = diagnostics(ParseError, @errors, %i[syntax argument load])
      warnings = diagnostics(ParseWarning, @warnings, %i[default verbose])
      finish(type.new(finish(value), comments, magic_comments, @data && location(@data), errors, warnings, @source))
    end

    private

    def finish(object) = @freezes ? object.freeze : object
    def list(entries) = finish(entries.map { |entry| finish(yield(*entry)) })
    def location(packed) = finish(Run.location(@source, packed))
    def source(text, line, offsets) = finish(Source.for(finish(text), line, finish(offsets)))

    # The tokens as Prism 1 has them. There a comment takes in the end of its line.
    def old_tokens
      @tokens.each_with_object([]) do |(type, place, state), all|
        type = OLD_TOKENS.fetch(type, type)
        if all.dig(-1, 0) == :COMMENT && line_end?(type) && end_of(all[-1][1]) == place >> 32 && !ends_line?(all[-1][1])
          all[-1][1] += place & 0xffff_ffff
        elsif type != :WORDS_SEP_IMPLICIT
          all << [type, place, state]
        end
      end
    end

    def line_end?(type) = %i[NEWLINE IGNORED_NEWLINE].include?(type)
    def end_of(place) = (place >> 32) + (place & 0xffff_ffff)
    def ends_line?(place) = @source.source.getbyte(end_of(place) - 1) == 10

    def diagnostics(type, entries, levels)
      list(entries) { |kind, message, place, level| type.new(kind, message.freeze, location(place), levels[level]) }
    end

    def constructor(name, given)
      type = Prism.const_get(Prism.const_defined?(name, false) ? name : :MissingNode)
      wanted = type.instance_method(:initialize).parameters.drop(4).map(&:last)
      wanted.size == given.size && !@freezes ? type : Adapter.new(type, wanted, given, @freezes)
    end
  end
  private_constant :Run
end

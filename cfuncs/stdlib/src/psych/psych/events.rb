# The parser, and the handlers that its events go to.

module Psych
  class Handler
    EVENTS = %i[alias end_document end_mapping end_sequence end_stream scalar start_document start_mapping start_sequence
                start_stream].freeze

    (EVENTS + %i[empty event_location]).each { define_method(it) { |*| } }
    def streaming? = false

    class DumperOptions
      attr_accessor :line_width, :indentation, :canonical

      def initialize
        @line_width, @indentation, @canonical = 0, 2, false
      end
    end

    OPTIONS = DumperOptions.new
  end

  class Parser
    ANY, UTF8, UTF16LE, UTF16BE = 0, 1, 2, 3

    class Mark < Struct.new(:index, :line, :column); end

    attr_accessor :handler
    attr_writer :external_encoding

    def initialize(handler = Handler.new)
      @handler = handler
    end

    def mark = Mark.new(*position)

    def parse(yaml, path = yaml.respond_to?(:path) ? yaml.path : "<unknown>")
      failure = send_events(yaml, @handler)
      failure ? raise(SyntaxError.new(path, *failure)) : self
    end
  end

  class Emitter
    attr_accessor :indentation, :line_width, :canonical

    def initialize(io, options = nil)
      @io = io
      @indentation, @line_width, @canonical = options ? [options.indentation, options.line_width, options.canonical] : [2, 0, false]
    end

    def start_stream(encoding) = open(@io, [encoding, @indentation, @line_width], @canonical)
  end

  class TreeBuilder < Handler
    attr_reader :root

    def initialize
      @open, @parent, @root = [], nil, nil
      @start_line = @start_column = @end_line = @end_column = nil
    end

    def event_location(start_line, start_column, end_line, end_column)
      @start_line = start_line
      @start_column = start_column
      @end_line = end_line
      @end_column = end_column
    end

    def start_stream(encoding) = @root = enter(Nodes::Stream.new(encoding))
    def start_document(version, directives, implicit) = enter(Nodes::Document.new(version, directives, implicit))
    def start_sequence(anchor, tag, implicit, style) = enter(Nodes::Sequence.new(anchor, tag, implicit, style))
    def start_mapping(anchor, tag, implicit, style) = enter(Nodes::Mapping.new(anchor, tag, implicit, style))
    def scalar(value, anchor, tag, plain, quoted, style) = close(add(Nodes::Scalar.new(value, anchor, tag, plain, quoted, style)))
    def alias(anchor) = close(add(Nodes::Alias.new(anchor)))
    def end_stream = leave
    def end_sequence = leave
    def end_mapping = leave
    def end_document(implicit_end = !streaming?) = leave.tap { it.implicit_end = implicit_end }

    private

    def add(node)
      @parent.children << node if @parent
      node.start_line = @start_line
      node.start_column = @start_column
      node
    end

    def close(node)
      node.end_line = @end_line
      node.end_column = @end_column
      node
    end

    def enter(node)
      @open << @parent
      @parent = add(node)
    end

    def leave
      node = close(@parent)
      @parent = @open.pop
      node
    end
  end

  module Handlers
    # Yields each document as it ends, and keeps none.
    class DocumentStream < TreeBuilder
      def initialize(&block)
        super()
        @block = block
      end

      def end_document(implicit_end = !streaming?)
        super
        @block.call(@root.children.pop)
      end
    end
  end
end

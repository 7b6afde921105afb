# The tree of a YAML stream.

module Psych
  module Nodes
    Output = Struct.new(:text) { def write(bytes) = text.append_as_bytes(bytes) }
    private_constant :Output

    class Node
      include Enumerable

      attr_reader :children, :tag
      attr_accessor :start_line, :start_column, :end_line, :end_column

      def initialize
        @children = []
      end

      # Children come before their parent.
      def each(&)
        return enum_for(:each) unless block_given?
        @children&.each { it.each(&) }
        yield self
      end

      def to_ruby(**options) = Visitors::ToRuby.create(**options).accept(self)
      alias transform to_ruby

      def yaml(io = nil, options = {})
        output = io || Output.new(String.new(encoding: Encoding::UTF_8))
        Visitors::Emitter.new(output, options).accept(self)
        io || output.text
      end
      alias to_yaml yaml

      %i[alias? document? mapping? scalar? sequence? stream?].each { define_method(it) { false } }
    end

    class Stream < Node
      ANY, UTF8, UTF16LE, UTF16BE = 0, 1, 2, 3

      attr_accessor :encoding

      def initialize(encoding = UTF8)
        super()
        @encoding = encoding
      end

      def stream? = true
    end

    class Document < Node
      attr_accessor :version, :tag_directives, :implicit, :implicit_end

      def initialize(version = [], tag_directives = [], implicit = false)
        super()
        @version, @tag_directives, @implicit, @implicit_end = version, tag_directives, implicit, true
      end

      def root = @children.first
      def document? = true
    end

    module Collection
      ANY, BLOCK, FLOW = 0, 1, 2

      attr_accessor :anchor, :tag, :implicit, :style

      def initialize(anchor = nil, tag = nil, implicit = true, style = BLOCK)
        super()
        @anchor, @tag, @implicit, @style = anchor, tag, implicit, style
      end
    end
    private_constant :Collection

    class Sequence < Node
      include Collection

      def sequence? = true
    end

    class Mapping < Node
      include Collection

      def mapping? = true
    end

    class Scalar < Node
      ANY, PLAIN, SINGLE_QUOTED, DOUBLE_QUOTED, LITERAL, FOLDED = 0, 1, 2, 3, 4, 5

      attr_accessor :value, :anchor, :tag, :plain, :quoted, :style

      def initialize(value, anchor = nil, tag = nil, plain = true, quoted = false, style = ANY)
        @value, @anchor, @tag, @plain, @quoted, @style = value, anchor, tag, plain, quoted, style
      end

      def scalar? = true
    end

    class Alias < Node
      attr_accessor :anchor

      def initialize(anchor)
        @anchor = anchor
      end

      def alias? = true
    end
  end
end

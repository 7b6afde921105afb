# Walks over a tree of nodes. A visitor has a method for each class of node, which a subclass may override.

# rubocop:disable Naming/MethodName -- a visitor's methods are named for classes.
module Psych
  module Visitors
    autoload :JSONTree, "psych/json"

    class Visitor
      def accept(target) = visit(target)

      private

      def visit(target)
        type = target.class
        if type == Nodes::Scalar then visit_Psych_Nodes_Scalar(target)
        elsif type == Nodes::Mapping then visit_Psych_Nodes_Mapping(target)
        elsif type == Nodes::Sequence then visit_Psych_Nodes_Sequence(target)
        elsif type == Nodes::Document then visit_Psych_Nodes_Document(target)
        else
          __send__(visit_name(type), target)
        end
      end

      # The method for a class, or for the nearest superclass that has one.
      def visit_name(type)
        ancestor = type
        while ancestor
          name = :"visit_#{ancestor.name&.gsub("::", "_")}"
          return name if respond_to?(name, true)

          ancestor = ancestor.superclass
        end
        raise TypeError, "can't visit #{type}"
      end
    end

    # Calls `action` with each node, after its children.
    class DepthFirst < Visitor
      def initialize(action)
        super()
        @action = action
      end

      private

      def visit_children_first(node)
        node.children&.each { |child| visit(child) }
        @action.call(node)
      end

      %w[Stream Document Sequence Mapping Scalar Alias].each do |name|
        alias_method :"visit_Psych_Nodes_#{name}", :visit_children_first
      end
    end

    # Writes the nodes to an IO as YAML.
    class Emitter < Visitor
      def initialize(io, options = {})
        super()
        @handler = Psych::Emitter.new(io)
        @handler.indentation = options[:indentation] if options[:indentation]
        @handler.line_width = options[:line_width] if options[:line_width]
        @handler.canonical = options[:canonical] if options[:canonical]
      end

      def visit_Psych_Nodes_Stream(node)
        @handler.start_stream(node.encoding)
        visit_children(node)
        @handler.end_stream
      end

      def visit_Psych_Nodes_Document(node)
        @handler.start_document(node.version, node.tag_directives, node.implicit)
        visit_children(node)
        @handler.end_document(node.implicit_end)
      end

      def visit_Psych_Nodes_Sequence(node)
        @handler.start_sequence(node.anchor, node.tag, node.implicit, node.style)
        visit_children(node)
        @handler.end_sequence
      end

      def visit_Psych_Nodes_Mapping(node)
        @handler.start_mapping(node.anchor, node.tag, node.implicit, node.style)
        visit_children(node)
        @handler.end_mapping
      end

      def visit_Psych_Nodes_Scalar(node)
        @handler.scalar(node.value, node.anchor, node.tag, node.plain, node.quoted, node.style)
      end

      def visit_Psych_Nodes_Alias(node) = @handler.alias(node.anchor)

      private

      def visit_children(node) = node.children.each { |child| visit(child) }
    end
  end
end
# rubocop:enable Naming/MethodName

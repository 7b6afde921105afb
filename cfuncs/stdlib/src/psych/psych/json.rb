# YAML in the style of JSON: flow collections, double quotes, and no tags.

require "psych/stream"

# rubocop:disable Naming/MethodName -- a visitor's methods are named for classes.
module Psych
  module JSON
    # For a handler.
    module YAMLEvents
      def start_document(version, directives, _implicit) = super(version, directives, !streaming?)
      def end_document(implicit_end = !streaming?) = super
      def start_mapping(anchor, _tag, _implicit, _style) = super(anchor, nil, true, Nodes::Mapping::FLOW)
      def start_sequence(anchor, _tag, _implicit, _style) = super(anchor, nil, true, Nodes::Sequence::FLOW)

      def scalar(value, anchor, tag, *rest)
        tag == "tag:yaml.org,2002:null" ? super("null", nil, nil, true, false, Nodes::Scalar::PLAIN) : super
      end
    end

    # For a tree visitor.
    module RubyEvents
      def visit_String(text) = @emitter.scalar(text.to_s, nil, nil, false, true, Nodes::Scalar::DOUBLE_QUOTED)
      alias visit_Symbol visit_String

      def visit_Time(time) = visit_String(format_time(time))
      def visit_DateTime(time) = visit_Time(time.to_time)
    end

    class TreeBuilder < Psych::TreeBuilder
      include YAMLEvents
    end
  end

  module Visitors
    class JSONTree < YAMLTree
      include Psych::JSON::RubyEvents

      def self.create(options = {}) = super(options, Psych::JSON::TreeBuilder.new)

      private

      # JSON has no aliases.
      def register(_object, _node) = nil
    end
  end

  module JSON
    class Stream < Visitors::JSONTree
      class Emitter < Psych::Stream::Emitter
        include YAMLEvents
      end

      include Streaming
      extend Streaming::ClassMethods
    end
  end
end
# rubocop:enable Naming/MethodName

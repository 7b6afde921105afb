# Writes each object to an IO as it is pushed, as a document of its own.

require "psych"

module Psych
  # Makes a tree visitor stream. Its class names the emitter to use, as `Emitter`.
  module Streaming
    module ClassMethods
      def new(io) = super(const_get(:Emitter).new(io), ScalarScanner.new(ClassLoader.new), {})
    end

    def start(encoding = Nodes::Stream::UTF8)
      result = super
      yield self if block_given?
      result
    ensure
      finish if block_given?
    end

    private

    # What has been written cannot get an anchor any more.
    def register(_object, _node) = nil
  end

  class Stream < Visitors::YAMLTree
    class Emitter < Psych::Emitter
      def streaming? = true
      def end_document(implicit_end = !streaming?) = super
    end

    include Streaming
    extend Streaming::ClassMethods
  end
end

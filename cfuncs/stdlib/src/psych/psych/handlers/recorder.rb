require "psych"

module Psych
  module Handlers
    # Keeps each event as its name and its arguments, to be sent to another handler later.
    class Recorder < Handler
      attr_reader :events

      def initialize
        super
        @events = []
      end

      [*EVENTS, :empty].each { |name| define_method(name) { |*args| @events << [name, args] } }
    end
  end
end

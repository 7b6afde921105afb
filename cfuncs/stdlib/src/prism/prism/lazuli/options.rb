# builtin: true

module Prism
  # Turns the keywords of `Prism.parse` and the like into the settings of `parser.rs`.
  module Options
    NAMES = %i[
      filepath encoding version line frozen_string_literal command_line main_script partial_script scopes freeze
    ].freeze
    # In the order of their bits.
    FLAGS = "aelnpx".freeze
    FORWARDING = %i[* ** & ...].freeze

    class << self
      def text(given)
        String === given ? given : raise(TypeError, "wrong argument type #{given.class} (expected String)")
      end

      def settings(options)
        unknown = options.keys - NAMES
        raise ArgumentError, "unknown keyword: #{unknown[0]}" unless unknown.empty?

        encoding = options[:encoding]
        [text(options[:filepath] || ""), encoding ? Encoding.find(encoding).name : "", version(options[:version]),
         options[:line] || 1, options[:frozen_string_literal], flags(options[:command_line] || ""), encoding == false,
         options[:main_script], options[:partial_script], scopes(options[:scopes])]
      end

      private

      def version(name)
        return "latest" if name.nil? || name == "latest"
        return RUBY_VERSION if name == "current"
        return name if text(name).match?(/\A(?:3\.[345]|4\.[01])(?:\.\d+)?\z/)

        raise ArgumentError, "invalid version: #{name}"
      end

      def flags(letters)
        text(letters).chars.uniq.sum do |letter|
          1 << (FLAGS.index(letter) or raise ArgumentError, "invalid command line flag: '#{letter}'")
        end
      end

      # The text has a scope of its own, inside those that are given.
      def scopes(given)
        return [] if given.nil?
        raise TypeError, "wrong argument type #{given.class} (expected Array)" unless Array === given

        [*given, []].map { |scope| scope(scope) }
      end

      def scope(given)
        unless Array === given || Scope === given
          raise TypeError, "wrong argument type #{given.class} (expected Array or Prism::Scope)"
        end

        locals, forwarding = Array === given ? [given, []] : [given.locals, given.forwarding]
        bits = forwarding.uniq.sum do |kind|
          1 << (FORWARDING.index(kind) or raise ArgumentError, "invalid forwarding value: #{kind}")
        end
        [bits, *locals.map(&:name)]
      end
    end
  end
  private_constant :Options
end

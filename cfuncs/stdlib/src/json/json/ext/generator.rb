# JSON::State's accessors, and the generator's rare paths.

module JSON::Ext::Generator
  GeneratorMethods.constants.each { ::Object.const_get(it).include(GeneratorMethods.const_get(it)) }

  class State
    OPTIONS = %i[indent space space_before object_nl array_nl as_json allow_nan ascii_only max_nesting script_safe strict
                 depth buffer_initial_length].freeze
    private_constant :OPTIONS

    class << self
      def from_state(options) = State === options ? options : new(Hash === options ? options : nil)

      def options_from(options)
        return options.to_hash if options.respond_to?(:to_hash)
        options.respond_to?(:to_h) ? options.to_h : raise(TypeError, "can't convert #{options.class} into Hash")
      end

      private

      def to_utf8(text)
        text.encode(Encoding::UTF_8)
      rescue EncodingError => error
        raise JSON::GeneratorError.new(error.message, text)
      end

      def check_keys(hash, fatal)
        return unless fatal || Warning[:deprecated]
        name, = hash.keys.map(&:to_s).tally.find { |_, count| count > 1 }
        return unless name
        problem = "detected duplicate key #{name.inspect} in #{hash.inspect}"
        raise JSON::GeneratorError, problem if fatal
        warn "#{problem}.\nThis will raise an error in json 3.0 unless enabled via `allow_duplicate_key: true`"
      end
    end

    def initialize(options = nil) = options && configure(options)
    def configure(options) = apply(State.options_from(options))
    alias merge configure

    OPTIONS.each do |name|
      define_method(name) { option(name) }
      define_method(:"#{name}=") { |value| apply(name => value) }
    end
    %i[allow_nan ascii_only script_safe strict].each { alias_method :"#{it}?", it }
    alias escape_slash script_safe
    alias escape_slash? script_safe
    alias escape_slash= script_safe=

    def check_circular? = max_nesting != 0
    def [](name)
      JSON.__send__(:deprecated, "JSON::State#[]")
      respond_to?(name) ? __send__(name) : instance_variable_get(:"@#{name}")
    end

    def []=(name, value)
      JSON.__send__(:deprecated, "JSON::State#[]=")
      respond_to?(:"#{name}=") ? __send__(:"#{name}=", value) : instance_variable_set(:"@#{name}", value)
    end

    def to_h
      options = OPTIONS.to_h { [it, option(it)] }
      options[:allow_duplicate_key] = option(:allow_duplicate_key) unless option(:allow_duplicate_key).nil?
      instance_variables.each { options[it[1..].to_sym] = instance_variable_get(it) }
      options
    end
    alias to_hash to_h
  end
end

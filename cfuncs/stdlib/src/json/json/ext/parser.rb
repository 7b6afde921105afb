# The parser's options that call Ruby code. They all become one `on_load` hook.

class JSON::Ext::Parser
  IMPLICIT_ADDITIONS = "JSON.load implicit support for `create_additions: true` is deprecated and will be removed in 3.0, " \
                       "use JSON.unsafe_load or explicitly pass `create_additions: true`".freeze
  private_constant :IMPLICIT_ADDITIONS

  class << self
    def with_hooks(options)
      return options unless Hash === options
      additions = options.fetch(:create_additions, false)
      if additions && options[:symbolize_names]
        raise ArgumentError, "options :symbolize_names and :create_additions cannot be  used in conjunction"
      end
      # Nil, as `load` has it, means yes where that is possible.
      additions = !options[:symbolize_names] if additions.nil?
      return options unless additions || options[:object_class] || options[:array_class]
      hooks = [options[:on_load], (containers(options) if options[:object_class] || options[:array_class])]
      hooks << additions(options) if additions
      options.merge(on_load: hooks.compact.inject { |first, second| first >> second })
    end

    private

    def containers(options)
      object_class, array_class = options.values_at(:object_class, :array_class)
      lambda do |value|
        if object_class && Hash === value
          value.each_with_object(object_class.new) { |(key, item), object| object[key] = item }
        elsif array_class && Array === value
          value.each_with_object(array_class.new) { |item, array| array << item }
        else
          value
        end
      end
    end

    def additions(options)
      object_class, id = options[:object_class] || Hash, options[:create_id] || JSON.create_id
      lambda do |value|
        target =
          if String === value
            options[:match_string]&.find { |pattern, type| creatable?(type) && pattern === value }&.last
          elsif object_class === value && (name = value[id])
            class_named(name)
          end
        next value unless target && creatable?(target)

        JSON.__send__(:warn_of_change, IMPLICIT_ADDITIONS) if options[:create_additions].nil?
        target.json_create(value)
      end
    end

    def creatable?(type) = type.respond_to?(:json_creatable?) ? type.json_creatable? : type.respond_to?(:json_create)

    def class_named(name)
      Object.const_get(name)
    rescue NameError => error
      raise ArgumentError, "can't get const #{name}: #{error.message}"
    end

    # The native parser calls this for `decimal_class`.
    def decimal(type, text)
      if type.respond_to?(:try_convert) then type.try_convert(text)
      elsif type.respond_to?(:new) then type.new(text)
      elsif Class === type
        owner, _, name = type.name.rpartition("::")
        (owner.empty? ? Kernel : Object.const_get(owner)).__send__(name, text)
      else text.to_f
      end
    end
  end

  def initialize(source, options = nil)
    @source, @options = source, options
  end

  def source = @source.dup
  def parse = JSON.parse(@source, @options)
end

# A parser's options, for many texts.
class JSON::Ext::ParserConfig
  JSON::Ext::Parser::Config = self

  def initialize(options)
    @options = options.dup
  end

  def parse(source) = JSON::Ext::Parser.parse(source, @options)
end

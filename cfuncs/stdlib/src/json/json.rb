# The interface of the json gem 2.18, over the native parser and generator.

require "json/version"

module JSON
  NaN, Infinity, MinusInfinity = Float::NAN, Float::INFINITY, -Float::INFINITY
  JSON_LOADED = true

  class JSONError < StandardError; end

  class ParserError < JSONError
    attr_reader :line, :column
  end

  class NestingError < ParserError; end

  class GeneratorError < JSONError
    attr_reader :invalid_object

    def initialize(message, invalid_object = nil)
      super(message)
      @invalid_object = invalid_object
    end

    def detailed_message(...) = @invalid_object.nil? ? super : "#{super}\nInvalid object: #{@invalid_object.inspect}"
  end

  # Text that is JSON already, and is written as it is.
  Fragment = Struct.new(:json) do
    def initialize(json)
      super(String.try_convert(json) || raise(TypeError, " no implicit conversion of #{json.class} into String"))
    end

    def to_json(_state = nil, *) = json
  end
end

require "json/ext/parser"
require "json/ext/generator"

module JSON
  Parser, State = Ext::Parser, Ext::Generator::State
  PRETTY = { indent: "  ", space: " ", object_nl: "\n", array_nl: "\n" }.freeze
  private_constant :PRETTY

  @default_options = {
    dump: { max_nesting: false, allow_nan: true },
    load: { allow_nan: true, allow_blank: true, create_additions: nil },
    unsafe_load: { max_nesting: false, allow_nan: true, allow_blank: true, create_additions: true }
  }

  autoload :GenericObject, "json/generic_object"

  class << self
    %i[dump load unsafe_load].each do |action|
      name = :"#{action}_default_options"
      define_method(name) { deprecated("JSON.#{name}") || @default_options[action] }
      define_method(:"#{name}=") { |options| deprecated("JSON.#{name}=") || @default_options[action] = options }
    end

    def parser = Parser
    def generator = Ext::Generator
    def state = State
    def create_id = Thread.current[:"JSON.create_id"] || "json_class"

    def create_id=(name)
      Thread.current[:"JSON.create_id"] = name.dup.freeze
    end

    def [](object, options = nil)
      text = object.to_str if object.respond_to?(:to_str)
      String === text ? parse(text, options) : generate(object, options)
    end

    private

    def default_options(action) = @default_options[action]

    def deprecated(name, instead = nil)
      warn_of_change("#{name} is deprecated and will be removed in json 3.0.0#{", just use JSON.#{instead}" if instead}")
    end

    # It names the line of the program that has called the library.
    def warn_of_change(message)
      return unless Warning[:deprecated]

      depth = caller_locations(0).index { !it.path.start_with?(File.dirname(__FILE__)) }
      warn(message, uplevel: depth, category: :deprecated)
    end

    def load_with(action, source, visitor, options)
      defaults = default_options(action)
      visitor, options = nil, visitor if options.nil? && Hash === visitor
      options = options ? defaults.merge(options) : defaults
      source =
        if source.respond_to?(:to_str) then source.to_str
        elsif source.respond_to?(:to_io) then source.to_io.read
        elsif source.respond_to?(:read) then source.read
        else source
        end
      source = "null" if options[:allow_blank] && (source.nil? || source == "")
      parse(source, visitor ? options.merge(on_load: visitor.to_proc) : options)
    end
  end

  module_function

  def parse(source, options = nil) = Parser.parse(source, options && Parser.with_hooks(options))
  def parse!(source, options = nil) = JSON.parse(source, { max_nesting: false, allow_nan: true, **options })
  def load_file(path, options = nil) = JSON.parse(File.read(path, encoding: Encoding::UTF_8), options)
  def load_file!(path, options = nil) = JSON.parse!(File.read(path, encoding: Encoding::UTF_8), options)
  def load(source, visitor = nil, options = nil) = JSON.__send__(:load_with, :load, source, visitor, options)

  def unsafe_load(source, visitor = nil, options = nil) = JSON.__send__(:load_with, :unsafe_load, source, visitor, options)
  def generate(object, options = nil) = State === options ? options.generate(object) : State.generate(object, options, nil)
  def fast_generate(object, options = nil) = JSON.__send__(:deprecated, "JSON.fast_generate", :generate) || JSON.generate(object, options)

  def pretty_generate(object, options = nil)
    return options.generate(object) if State === options
    State.generate(object, options ? PRETTY.merge(State.options_from(options)) : PRETTY, nil)
  end

  # After the object come an IO, a depth limit and options, each of them optional.
  def dump(object, *rest)
    options = JSON.__send__(:default_options, :dump)
    return State.generate(object, options, nil) if rest.empty?
    extra = rest.pop if Hash === rest.last
    io = rest.shift if rest.first.nil? || rest.first.respond_to?(:to_io) || rest.first.respond_to?(:write)
    options = options.merge(max_nesting: rest.first) if rest.first
    State.generate(object, { **options, **extra }, io.respond_to?(:to_io) ? io.to_io : io)
  rescue NestingError
    raise ArgumentError, "exceed depth limit"
  end

  { restore: :load, unparse: :generate, fast_unparse: :generate, pretty_unparse: :pretty_generate }.each do |old, new|
    define_singleton_method(old) { |*args| deprecated("JSON.#{old}", new) || public_send(new, *args) }
  end

  # A parser and a strict generator with fixed options. The block converts what JSON has no form for.
  class Coder
    def initialize(options = nil, &as_json)
      options = { **options, strict: true }
      options[:as_json] = as_json if as_json
      @state, @options = State.new(options).freeze, Parser.with_hooks(options)
    end

    def dump(object, io = nil) = @state.generate(object, io)
    def load(source) = Parser.parse(source, @options)
    def load_file(path) = load(File.read(path, encoding: Encoding::UTF_8))
    alias generate dump
    alias parse load
  end
end

module Kernel
  private

  def j(*objects) = objects.each { puts JSON.generate(it, allow_nan: true, max_nesting: false) } && nil
  def jj(*objects) = objects.each { puts JSON.pretty_generate(it, allow_nan: true, max_nesting: false) } && nil
  def JSON(object, options = nil) = JSON[object, options]
end

# YAML, with the interface of Psych 5.3. Text becomes events, events a tree of nodes, and nodes Ruby objects.

module Psych
  VERSION, LIBYAML_VERSION = "5.3.1", "0.2.5"

  class Exception < ::RuntimeError; end
  class BadAlias < Exception; end

  class AliasesNotEnabled < BadAlias
    def initialize
      super("Alias parsing was not enabled. To enable it, pass `aliases: true` to `Psych::load` or `Psych::safe_load`.")
    end
  end

  class AnchorNotDefined < BadAlias
    def initialize(anchor) = super("An alias referenced an unknown anchor: #{anchor}")
  end

  class DisallowedClass < Exception
    def initialize(action, name) = super("Tried to #{action} unspecified class: #{name}")
  end

  class SyntaxError < Exception
    attr_reader :file, :line, :column, :offset, :problem, :context

    def initialize(file, line, column, offset, problem, context)
      @file, @line, @column, @offset, @problem, @context = file, line, column, offset, problem, context
      super("(#{file || "<unknown>"}): #{[problem, context].compact.join(" ")} at line #{line} column #{column}")
    end
  end

  autoload :Stream, "psych/stream"
  autoload :Streaming, "psych/stream"
  autoload :JSON, "psych/json"

  class Omap < ::Hash; end
  class Set < ::Hash; end

  @load_tags, @dump_tags, @domain_types = {}, {}, {}

  class << self
    attr_accessor :load_tags, :dump_tags, :domain_types

    def libyaml_version = LIBYAML_VERSION.split(".").map(&:to_i)
    def parser = Parser.new(TreeBuilder.new)

    def parse(yaml, filename: nil)
      parse_stream(yaml, filename:) { return it }
      false
    end

    def parse_stream(yaml, filename: nil, &)
      return parser.parse(yaml, filename).handler.root unless block_given?
      Parser.new(Handlers::DocumentStream.new(&)).parse(yaml, filename)
    end

    def parse_file(path, fallback: false) = File.open(path, "r:bom|utf-8") { parse(it, filename: path) } || fallback

    def unsafe_load(yaml, filename: nil, fallback: false, **options)
      document = parse(yaml, filename:)
      document ? document.to_ruby(**options) : fallback
    end

    def safe_load(yaml, permitted_classes: [], permitted_symbols: [], aliases: false, filename: nil, fallback: nil, **options)
      document = parse(yaml, filename:) or return fallback
      Visitors::ToRuby.with(ClassLoader::Restricted.new(permitted_classes, permitted_symbols), aliases:, **options).accept(document)
    end

    def load(yaml, permitted_classes: [Symbol], **options) = safe_load(yaml, permitted_classes:, **options)

    def load_stream(yaml, filename: nil, fallback: [], **options)
      return parse_stream(yaml, filename:) { yield it.to_ruby(**options) } if block_given?
      documents = parse_stream(yaml, filename:).children
      documents.empty? ? fallback : documents.map { it.to_ruby(**options) }
    end

    def safe_load_stream(yaml, filename: nil, permitted_classes: [], aliases: false)
      loader = ClassLoader::Restricted.new(permitted_classes, [])
      convert = ->(document) { Visitors::ToRuby.with(loader, aliases:).accept(document) }
      return parse_stream(yaml, filename:).children.map(&convert) unless block_given?
      parse_stream(yaml, filename:) { yield convert.(it) }
      nil
    end

    %i[load safe_load unsafe_load].each do |name|
      define_method(:"#{name}_file") do |path, **options|
        File.open(path, "r:bom|utf-8") { public_send(name, it, filename: path, **options) }
      end
    end

    def dump(object, io = nil, options = {}) = write(Visitors::YAMLTree, object, io, options)
    def safe_dump(object, io = nil, options = {}) = write(Visitors::RestrictedYAMLTree, object, io, options)
    def dump_stream(*objects) = objects.inject(Visitors::YAMLTree.create, :<<).tree.yaml
    def to_json(object) = (Visitors::JSONTree.create << object).tree.yaml

    def add_tag(tag, type)
      load_tags[tag], dump_tags[type] = type.name, tag
    end

    def add_domain_type(domain, name, &block)
      domain_types["tag:#{domain}:#{name}"] = domain_types["tag:#{name}"] = ["tag:#{domain}:#{name}", block]
    end

    def add_builtin_type(name, &block) = domain_types["tag:yaml.org,2002:#{name}"] = ["tag:yaml.org,2002:#{name}", block]
    def remove_type(tag) = domain_types.delete(tag)

    private

    def write(visitor, object, io, options)
      io, options = nil, io if Hash === io
      (visitor.create(options) << object).tree.yaml(io, options)
    end
  end
end

require "date"
require "psych/events"
require "psych/nodes"
require "psych/scalar_scanner"
require "psych/visitors"
require "psych/loader"
require "psych/dumper"

class Object
  def self.yaml_tag(tag) = Psych.add_tag(tag, self)
  def to_yaml(options = {}) = Psych.dump(self, options)
end

class Set
  def encode_with(coder) = coder["hash"] = to_h { [it, true] }

  def init_with(coder)
    coder.map.each { |name, value| instance_variable_set(:"@#{name}", value) unless name == "hash" }
    replace(coder["hash"]&.keys || [])
  end
end

# Makes Ruby objects from nodes. Every class that a tag names passes through the class loader.

module Psych
  # What `encode_with` fills and `init_with` reads.
  class Coder
    attr_accessor :tag, :style, :implicit, :object
    attr_reader :type, :seq

    def initialize(tag)
      @tag, @map, @seq, @scalar, @object, @type, @implicit, @style = tag, {}, [], nil, nil, :map, false, Nodes::Mapping::BLOCK
    end


    def scalar(*tag_and_value)
      represent_scalar(*tag_and_value.first(2)) unless tag_and_value.empty?
      @scalar
    end

    def [](key) = (@type = :map) && @map[key]
    def represent_scalar(tag, value) = (@tag, self.scalar = tag, value)
    def represent_seq(tag, list) = (@tag, self.seq = tag, list)
    def represent_map(tag, hash) = (@tag, self.map = tag, hash)
    def represent_object(tag, object) = (@tag, @type, @object = tag, :object, object)

    def map(tag = @tag, style = @style)
      @tag, @style = tag, style
      yield self if block_given?
      @map
    end

    %i[scalar seq map].each do |type|
      define_method(:"#{type}=") { |value| instance_variable_set(:"@#{@type = type}", value) }
    end

    def []=(key, value)
      @type, @map[key] = :map, value
    end
    alias add []=
  end

  module Visitors
    class ToRuby < Visitor
      def self.create(**options) = with(ClassLoader.new, **options)

      def self.with(loader, aliases: true, strict_integer: false, parse_symbols: true, symbolize_names: false, freeze: false)
        (aliases ? self : NoAliasRuby).new(ScalarScanner.new(loader, strict_integer:, parse_symbols:), loader, symbolize_names:, freeze:)
      end

      attr_reader :class_loader

      def initialize(scanner, class_loader, symbolize_names: false, freeze: false)
        @scanner, @class_loader, @symbolize_names, @freeze = scanner, class_loader, symbolize_names, freeze
        @anchors, @load_tags, @domain_types = {}, Psych.load_tags, Psych.domain_types
      end

      def accept(node)
        object = visit(node)
        object = convert_domain_type(node.tag, object) if node.tag && !@domain_types.empty?
        @freeze ? (String === object ? -object : object.freeze) : object
      end

      def visit_Psych_Nodes_Scalar(node) = register(node, node.tag ? tagged_scalar(node) : untagged_scalar(node))
      def visit_Psych_Nodes_Mapping(node) = node.tag ? tagged_mapping(node) : fill_hash(register(node, {}), node)
      def visit_Psych_Nodes_Sequence(node) = node.tag ? tagged_sequence(node) : fill_array(register(node, []), node)
      def visit_Psych_Nodes_Alias(node) = @anchors.fetch(node.anchor) { raise AnchorNotDefined, node.anchor }
      def visit_Psych_Nodes_Document(node) = accept(node.root)
      def visit_Psych_Nodes_Stream(node) = node.children.map { accept(it) }

      private

      def class_named(name) = @class_loader.load(name)
      def untagged_scalar(node) = node.quoted ? node.value : @scanner.tokenize(node.value)
      def fields(node) = fill_hash({}, node, false)
      def pairs(node) = node.children.each_slice(2).map { |key, value| [accept(key), value] }

      def register(node, object)
        @anchors[node.anchor] = object if node.anchor
        object
      end

      def convert_domain_type(tag, object)
        key = tag.sub(%r{\A[!/]*}, "").sub(%r{(,\d+)/}, '\1:')
        name, block = @domain_types[key.start_with?("tag:", "x-private:") ? key : "tag:#{key}"]
        block ? block.call(name, object) : object
      end

      def fill_array(array, node)
        node.children.each { array << accept(it) }
        array
      end

      def fill_hash(hash, node, symbolizes = @symbolize_names)
        children, index = node.children, 0
        while index < children.size
          key, value = accept(children[index]), accept(children[index + 1])
          if String === key && key == "<<" && children[index].tag != "tag:yaml.org,2002:str"
            merge(hash, key, value, children[index + 1])
          else
            hash[symbolizes && String === key ? key.to_sym : key] = value
          end
          index += 2
        end
        hash
      end

      def merge(hash, key, value, node)
        sources = node.sequence? ? value.reverse : [value]
        sources.all?(Hash) ? hash.merge!({}.merge!(*sources)) : hash[key] = value
      end

      def tagged_scalar(node)
        text = node.value
        return decode(node, class_named(@load_tags[node.tag]).allocate, :scalar=, text) if @load_tags[node.tag]
        case node.tag
        when "!binary", "tag:yaml.org,2002:binary" then text.unpack1("m")
        when "tag:yaml.org,2002:str" then text
        when %r{\A!(?:str|ruby/string)(?::(.+)?)?\z} then $1 ? class_named($1).allocate.replace(text) : text
        when "!float", "tag:yaml.org,2002:float" then Float(@scanner.tokenize(text))
        when %r{\A!ruby/sym(?:bol)?\b} then @class_loader.symbolize(text)
        when "!ruby/class", "!ruby/module" then class_named(text)
        when "!ruby/encoding" then Encoding.find(text)
        when "!ruby/object:BigDecimal" then class_named("BigDecimal")._load(text)
        when "!ruby/object:DateTime" then date_time(class_named("DateTime"), @scanner.parse_time(text))
        when "!ruby/object:Complex" then class_named("Complex") && Complex(text)
        when "!ruby/object:Rational" then class_named("Rational") && Rational(text)
        when "!ruby/regexp" then regexp(text)
        when "!ruby/range"
          first, dots, last = text.partition(/\.{2,3}/)
          class_named("Range").new(@scanner.tokenize(first), @scanner.tokenize(last), dots == "...")
        else untagged_scalar(node)
        end
      end

      def date_time(type, time)
        day = [time.year, time.month, time.day]
        # Lazuli 0.1 wrote Gregorian days, among them the ten that Italy skipped.
        start = type.valid_civil?(*day) ? Date::ITALY : Date::GREGORIAN
        type.civil(*day, time.hour, time.min, time.sec + time.subsec, time.utc_offset / 86_400r, start)
      end

      def regexp(text)
        source, letters = %r{\A/(.*)/([mixn]*)\z}m.match(text)&.captures || [text, ""]
        flags = { "i" => Regexp::IGNORECASE, "x" => Regexp::EXTENDED, "m" => Regexp::MULTILINE, "n" => Regexp::NOENCODING }
        class_named("Regexp").new(source.gsub("\\/", "/"), letters.chars.uniq.sum { flags[it] })
      end

      def decode(node, object, setter, contents)
        coder = Coder.new(node.tag).tap { it.public_send(setter, contents) }
        object.init_with(coder) if object.respond_to?(:init_with)
        object
      end

      def tagged_sequence(node)
        if (name = @load_tags[node.tag])
          return decode(node, register(node, class_named(name).allocate), :seq=, fill_array([], node))
        end
        case node.tag
        when "!omap", "tag:yaml.org,2002:omap"
          raise Psych::Exception, "an omap must be a list of mappings" unless node.children.all? { it.children&.any? }
          node.children.each_with_object(register(node, Omap.new)) { |entry, map| map[accept(entry.children.first)] = accept(entry.children.last) }
        when %r{\A!(?:seq|ruby/array):(.+)} then fill_array(register(node, class_named($1).allocate), node)
        else fill_array(register(node, []), node)
        end
      end

      def tagged_mapping(node)
        return plain_object(node, class_named(@load_tags[node.tag])) if @load_tags[node.tag]
        kind, name = %r{\A!(?:ruby/)?([-a-z]+)(?::(.+)?)?\z}.match(node.tag.sub("tag:yaml.org,2002:", "!"))&.captures
        kind = nil unless node.tag.start_with?("!ruby/") || %w[set omap str map].include?(kind)
        case kind
        when "object" then object(node, name)
        when "struct" then struct(node, name)
        when "data", "data-with-ivars" then data(node, name, kind == "data")
        when "exception" then exception(node, name)
        when "range" then register(node, class_named("Range").new(*fields(node).values_at("begin", "end", "excl")))
        when "set" then fill_hash(register(node, class_named("Psych::Set").new), node, false)
        when "omap" then fill_hash(register(node, class_named("Psych::Omap").new), node, false)
        when "hash", "map" then fill_hash(register(node, (class_named(name) || Hash).allocate), node)
        when "hash-with-ivars" then with_ivars(node, (class_named(name) || Hash).allocate) { |hash, part| fill_hash(hash, part) }
        when "array" then with_ivars(node, (class_named(name) || Array).allocate) { |array, part| fill_array(array, part) }
        when "string", "str"
          text = register(node, (class_named(name) || String).allocate)
          values = fields(node)
          restore(text.replace(values.delete("str")), values, node)
        when "marshalable"
          raise Psych::Exception, "the tag #{node.tag} names no class" unless name

          register(node, class_named(name).allocate).tap { it.marshal_load(fields(node).values) }
        else fill_hash(register(node, {}), node)
        end
      end

      def object(node, name)
        case name
        when "Complex" then register(node, class_named(name) && Complex(*fields(node).values_at("real", "image")))
        when "Rational" then register(node, class_named(name) && Rational(*fields(node).values_at("numerator", "denominator")))
        when "Hash" then fill_hash(register(node, {}), node)
        else plain_object(node, class_named(name || "Object"))
        end
      end

      def plain_object(node, type)
        object = restore(register(node, type.allocate), fields(node), node)
        object.__send__(:upgrade_from_variables) if type.private_method_defined?(:upgrade_from_variables)
        object
      end

      def restore(object, values, node)
        return decode(node, object, :map=, values) if object.respond_to?(:init_with)
        values.each { |name, value| object.instance_variable_set(name.start_with?("@") ? name : :"@#{name}", value) }
        object
      end

      def with_ivars(node, object)
        register(node, object)
        pairs(node).each { |key, part| key == "ivars" ? restore(object, fields(part), node) : yield(object, part) }
        object
      end

      def struct(node, name)
        # Only Lazuli 0.1 had this class.
        return register(node, fields(node)) if name == "StringIO::State"

        type = class_named(name)
        unless type
          values = fields(node).transform_keys { @class_loader.symbolize(it.to_s) }
          return register(node, class_named("Struct").new(*values.keys).new(*values.values))
        end
        struct = register(node, type.allocate)
        members, others = fields(node).partition { |key, _| struct.members.include?(@class_loader.symbolize(key.to_s)) }
        members.each { |key, value| struct[key] = value }
        restore(struct, others.to_h, node)
      end

      def data(node, name, is_bare)
        type = class_named(name)
        data = register(node, type&.allocate)
        members, others = is_bare ? [fields(node), {}] : fields(node).values_at("members", "ivars").map(&:to_h)
        members = members.transform_keys { @class_loader.symbolize(it.to_s) }
        data = register(node, class_named("Data").define(*members.keys).allocate) unless type
        Data.instance_method(:initialize).bind_call(restore(data, others, node), **members)
        data
      end

      def exception(node, name)
        error = register(node, class_named(name || "Exception").allocate)
        values = fields(node)
        ::Exception.instance_method(:initialize).bind_call(error, values.delete("message"))
        error.set_backtrace(values.delete("backtrace"))
        restore(error, values, node)
      end
    end

    class NoAliasRuby < ToRuby
      def visit_Psych_Nodes_Alias(_node) = raise(AliasesNotEnabled)
    end
  end
end

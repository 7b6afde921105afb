# Makes nodes from Ruby objects, by the `visit_` method for an object's class. A node gets an anchor when its object is
# met again. RubyGems and others subclass this, and count on `@emitter`, `register` and `format_time`.

# rubocop:disable Naming/MethodName -- a visitor's methods are named for classes.
module Psych
  module Visitors
    class YAMLTree < Visitor
      Scalar = Nodes::Scalar
      BLOCK = Nodes::Mapping::BLOCK
      private_constant :Scalar, :BLOCK

      def self.create(options = {}, emitter = nil)
        new(emitter || TreeBuilder.new, ScalarScanner.new(ClassLoader.new), options)
      end

      attr_reader :started, :finished
      alias started? started
      alias finished? finished

      def initialize(emitter, scanner, options)
        super()
        @emitter = emitter
        @scanner = scanner
        @options = options
        @started = @finished = false
        @nodes = {}.compare_by_identity
        @visit_names = {}.compare_by_identity
        @anchor_count = 0
        @line_width = options[:line_width]
        return unless @line_width && @line_width < -1

        raise ArgumentError, "Invalid line_width #{@line_width}, must be non-negative or -1 for unlimited."
      end

      def start(encoding = Nodes::Stream::UTF8) = @emitter.start_stream(encoding).tap { @started = true }
      def finish = @emitter.end_stream.tap { @finished = true }

      def tree
        start unless @started
        finish unless @finished
        @emitter.root
      end

      def push(object)
        start unless @started
        @emitter.start_document(version, [], false)
        accept(object)
        @emitter.end_document(!@emitter.streaming?)
        self
      end
      alias << push

      def accept(object)
        if (node = @nodes[object])
          return @emitter.alias(node.anchor ||= (@anchor_count += 1).to_s)
        end

        object.respond_to?(:encode_with) ? coded(object) : visit(object)
      end

      def visit_Integer(number) = plain(number.to_s)
      alias visit_TrueClass visit_Integer
      alias visit_FalseClass visit_Integer

      def visit_NilClass(_nil) = @emitter.scalar("", nil, "tag:yaml.org,2002:null", true, false, Scalar::ANY)
      def visit_Symbol(symbol) = symbol.empty? ? tagged("", "!ruby/symbol") : plain(":#{symbol}")
      def visit_Encoding(encoding) = tagged(encoding.name, "!ruby/encoding")
      def visit_Regexp(regexp) = register(regexp, tagged(regexp.inspect, "!ruby/regexp"))
      def visit_BigDecimal(number) = tagged(number._dump, "!ruby/object:BigDecimal")
      def visit_Time(time) = register(time, plain(format_time(time)))
      def visit_Date(date) = register(date, plain(date.strftime("%F")))
      def visit_Class(type) = named(type, "class")
      def visit_Module(type) = named(type, "module")
      def visit_Enumerator(items) = sequence(items, nil, items)
      def visit_Psych_Set(set) = mapping(set, "!set", set)

      def visit_DateTime(time)
        register(time, tagged(format_time(time.italy, time.offset.zero?), "!ruby/object:DateTime"))
      end

      def visit_Float(number)
        return plain(".nan") if number.nan?
        return plain(number.to_s) if number.finite?

        plain(number < 0 ? "-.inf" : ".inf")
      end

      def visit_String(text)
        is_binary = text.encoding == Encoding::BINARY && !text.ascii_only?
        return tagged([text].pack("m0"), "!binary", Scalar::LITERAL) if is_binary
        return tagged(text, "tag:yaml.org,2002:str", Scalar::SINGLE_QUOTED) if text == "<<"
        return @emitter.scalar(text, nil, nil, true, true, style_for(text)) if text.instance_of?(String)

        tag = tag_for("string", text.class)
        return register(text, tagged(text, tag, style_for(text))) if text.instance_variables.empty?

        mapping(text, tag, { "str" => String.new(text), **bare_variables(text) })
      end

      def visit_Hash(hash)
        return mapping(hash, nil, hash) if hash.instance_of?(Hash)
        return mapping(hash, tag_for("hash", hash.class), hash) if hash.instance_variables.empty?

        parts = { "ivars" => variables(hash), "elements" => {}.merge(hash) }
        mapping(hash, tag_for("hash-with-ivars", hash.class), parts)
      end

      def visit_Psych_Omap(map)
        sequence(map, "tag:yaml.org,2002:omap", map.to_a) { |pair| mapping(nil, nil, [pair]) }
      end

      def visit_Array(array)
        return sequence(array, nil, array) if array.instance_of?(Array)
        return sequence(array, tag_for("array", array.class), array) if array.instance_variables.empty?

        mapping(array, tag_for("array", array.class), { "internal" => Array.new(array), "ivars" => variables(array) })
      end

      def visit_Range(range)
        mapping(range, "!ruby/range", { "begin" => range.begin, "end" => range.end, "excl" => range.exclude_end? })
      end

      def visit_Rational(number)
        parts = { "denominator" => number.denominator, "numerator" => number.numerator }
        mapping(number, "!ruby/object:Rational", parts)
      end

      def visit_Complex(number)
        mapping(number, "!ruby/object:Complex", { "real" => number.real, "image" => number.imaginary })
      end

      def visit_Struct(struct)
        mapping(struct, tag_for("struct", struct.class), members(struct).merge(bare_variables(struct)))
      end

      def visit_Data(data)
        return mapping(data, tag_for("data", data.class), members(data)) if data.instance_variables.empty?

        parts = { "members" => members(data), "ivars" => variables(data).transform_keys(&:name) }
        mapping(data, tag_for("data-with-ivars", data.class), parts)
      end

      def visit_Exception(error)
        parts = { "message" => ::Exception.instance_method(:to_s).bind_call(error), "backtrace" => error.backtrace }
        mapping(error, tag_for("exception", error.class), parts.merge(bare_variables(error)))
      end
      alias visit_NameError visit_Exception

      def visit_Object(object) = mapping(object, object_tag(object), bare_variables(object))
      alias visit_Delegator visit_Object

      def visit_BasicObject(object)
        tag = Psych.dump_tags[object.class] || tag_for("marshalable", object.class)
        mapping(object, tag, object.marshal_dump)
      end

      private

      def visit(object) = __send__(@visit_names[object.class] ||= visit_name(object.class), object)
      def register(object, node) = @nodes[object] = node
      def format_time(time, is_utc = time.utc?) = time.strftime("%Y-%m-%d %H:%M:%S.%9N #{is_utc ? "Z" : "%:z"}")
      def plain(text) = @emitter.scalar(text, nil, nil, true, false, Scalar::ANY)
      def tagged(text, tag, style = Scalar::ANY) = @emitter.scalar(text, nil, tag, false, false, style)
      def variables(object) = object.instance_variables.to_h { |name| [name, object.instance_variable_get(name)] }
      def bare_variables(object) = variables(object).transform_keys { |name| name.name.delete_prefix("@") }
      def members(record) = record.members.map(&:to_s).zip(record.deconstruct_keys(nil).values).to_h
      def tag_for(kind, type) = ["!ruby/#{kind}", type.name].compact.join(":")

      def object_tag(object)
        type = object.class
        Psych.dump_tags[type] || (type == Object ? "!ruby/object" : tag_for("object", type))
      end

      def version
        case (given = @options[:version] || (true if @options[:header]))
        when String then given.split(".").map(&:to_i)
        when Array then given
        else given ? [1, 1] : []
        end
      end

      def named(type, kind)
        raise TypeError, "can't dump anonymous #{kind}: #{type}" unless type.name

        register(type, tagged(type.name, "!ruby/#{kind}", Scalar::SINGLE_QUOTED))
      end

      # A nil `object` cannot be referred to again.
      def mapping(object, tag, pairs, implicit = tag.nil?, style = BLOCK)
        node = @emitter.start_mapping(nil, tag, implicit, style)
        register(object, node) unless nil.equal?(object)
        pairs.each do |key, value|
          accept(@options[:stringify_names] && Symbol === key ? key.name : key)
          accept(value)
        end
        @emitter.end_mapping
      end

      def sequence(object, tag, items, style = BLOCK)
        node = @emitter.start_sequence(nil, tag, tag.nil?, style)
        register(object, node) unless nil.equal?(object)
        items.each { |item| block_given? ? yield(item) : accept(item) }
        @emitter.end_sequence
      end

      def style_for(text)
        return Scalar::LITERAL if text.match?(/\n(?!\Z)/)
        return Scalar::DOUBLE_QUOTED if text.match?(/\A[yYnN]\z|\n\n\z/)
        return Scalar::FOLDED if @line_width && @line_width >= 0 && text.size > @line_width
        return Scalar::DOUBLE_QUOTED if text.match?(/\A[^[:word:]][^"]*\z/)

        String === @scanner.tokenize(text) && !text.match?(/\A0[0-7]*[89]/) ? Scalar::PLAIN : Scalar::SINGLE_QUOTED
      end

      def coded(object)
        coder = Coder.new(object_tag(object))
        object.encode_with(coder)
        case coder.type
        when :scalar then @emitter.scalar(coder.scalar, nil, coder.tag, coder.tag.nil?, false, coder.style)
        when :seq then sequence(nil, coder.tag, coder.seq, coder.style)
        when :map then mapping(object, coder.tag, coder.map, coder.implicit, coder.style)
        else accept(coder.object)
        end
      end
    end

    class RestrictedYAMLTree < YAMLTree
      def initialize(emitter, scanner, options)
        super
        @classes = [TrueClass, FalseClass, NilClass, Integer, Float, String, Array, Hash, *options[:permitted_classes]]
        @symbols = [*options[:permitted_symbols]]
      end

      def accept(object)
        raise BadAlias, "Tried to dump an aliased object" if @nodes.key?(object) && !@options[:aliases]
        return super if @classes.include?(object.class) || (Symbol === object && @symbols.include?(object))

        name = Symbol === object ? "Symbol(#{object.inspect})" : object.class.name || object.class.inspect
        raise DisallowedClass.new("dump", name)
      end
    end
  end
end
# rubocop:enable Naming/MethodName

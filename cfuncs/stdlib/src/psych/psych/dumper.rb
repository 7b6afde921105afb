# Makes nodes from Ruby objects. A node gets an anchor when its object is met again.

module Psych
  module Visitors
    class YAMLTree
      Scalar, Mapping, Sequence = Nodes::Scalar, Nodes::Mapping, Nodes::Sequence
      NULL, STR = "tag:yaml.org,2002:null", "tag:yaml.org,2002:str"
      private_constant :Scalar, :Mapping, :Sequence, :NULL, :STR

      def self.create(options = {}, builder = nil) = new(builder || TreeBuilder.new, ScalarScanner.new(ClassLoader.new), options)

      attr_reader :started, :finished
      alias started? started
      alias finished? finished

      def initialize(builder, scanner, options)
        @builder, @scanner, @options, @started, @finished = builder, scanner, options, false, false
        @nodes, @anchor_count, @line_width = {}.compare_by_identity, 0, options[:line_width]
        raise ArgumentError, "Invalid line_width #{@line_width}, must be non-negative or -1 for unlimited." if @line_width && @line_width < -1
      end

      def start(encoding = Nodes::Stream::UTF8) = @builder.start_stream(encoding).tap { @started = true }
      def finish = @builder.end_stream.tap { @finished = true }

      def tree
        start unless @started
        finish unless @finished
        @builder.root
      end

      def push(object)
        start unless @started
        version = @options[:version] || ([1, 1] if @options[:header]) || []
        @builder.start_document(String === version ? version.split(".").map(&:to_i) : version, [], false)
        accept(object)
        @builder.end_document(true)
        self
      end
      alias << push

      def accept(object)
        if (node = @nodes[object])
          return @builder.alias(node.anchor ||= (@anchor_count += 1).to_s)
        end
        return coded(object) if Kernel === object && object.respond_to?(:encode_with)
        case object
        when String then string(object)
        when Integer, true, false then plain(object.to_s)
        when Hash then dump_hash(object)
        when Array then array(object)
        when Symbol then object.empty? ? tagged("", "!ruby/symbol", Scalar::ANY) : plain(":#{object}")
        when nil then @builder.scalar("", nil, NULL, true, false, Scalar::ANY)
        when Float then plain(object.nan? ? ".nan" : object.infinite? ? "#{"-" if object < 0}.inf" : object.to_s)
        else other(object)
        end
      end

      private

      def plain(text) = @builder.scalar(text, nil, nil, true, false, Scalar::ANY)
      def tagged(text, tag, style = Scalar::ANY) = @builder.scalar(text, nil, tag, false, false, style)
      def register(object, node) = @nodes[object] = node
      def variables(object) = object.instance_variables.to_h { [it, object.instance_variable_get(it)] }
      def bare_variables(object) = variables(object).transform_keys { it.name.delete_prefix("@") }
      def tag_for(kind, type) = ["!ruby/#{kind}", type.name].compact.join(":")

      # A nil `object` cannot be referred to again.
      def mapping(object, tag, pairs, implicit = tag.nil?, style = Mapping::BLOCK)
        node = @builder.start_mapping(nil, tag, implicit, style)
        register(object, node) unless nil.equal?(object)
        pairs.each do |key, value|
          accept(@options[:stringify_names] && Symbol === key ? key.name : key)
          accept(value)
        end
        yield if block_given?
        @builder.end_mapping
      end

      def sequence(object, tag, items, style = Sequence::BLOCK)
        node = @builder.start_sequence(nil, tag, tag.nil?, style)
        register(object, node) unless nil.equal?(object)
        items.each { block_given? ? yield(it) : accept(it) }
        @builder.end_sequence
      end

      def string(text)
        if text.encoding == Encoding::BINARY && !text.ascii_only?
          return tagged([text].pack("m0"), "!binary", Scalar::LITERAL)
        end
        style = style_for(text)
        return tagged(text, STR, Scalar::SINGLE_QUOTED) if text == "<<"
        return @builder.scalar(text, nil, nil, true, true, style) if text.instance_of?(String)
        tag = tag_for("string", text.class)
        return register(text, tagged(text, tag, style)) if text.instance_variables.empty?
        mapping(text, tag, { "str" => String.new(text), **bare_variables(text) })
      end

      def style_for(text)
        if text.match?(/\n(?!\Z)/) then Scalar::LITERAL
        elsif text.match?(/\A[yYnN]\z|\n\n\z/) then Scalar::DOUBLE_QUOTED
        elsif @line_width && @line_width >= 0 && text.size > @line_width then Scalar::FOLDED
        elsif text.match?(/\A[^[:word:]][^"]*\z/) then Scalar::DOUBLE_QUOTED
        elsif !(String === @scanner.tokenize(text)) || text.match?(/\A0[0-7]*[89]/) then Scalar::SINGLE_QUOTED
        else Scalar::PLAIN
        end
      end

      def dump_hash(hash)
        return mapping(hash, nil, hash) if hash.instance_of?(Hash)
        return mapping(hash, "!set", hash) if Psych::Set === hash
        return sequence(hash, "tag:yaml.org,2002:omap", hash.to_a) { mapping(nil, nil, [it]) } if Omap === hash
        return mapping(hash, tag_for("hash", hash.class), hash) if hash.instance_variables.empty?
        mapping(hash, tag_for("hash-with-ivars", hash.class), { "ivars" => variables(hash), "elements" => {}.merge(hash) })
      end

      def array(array)
        return sequence(array, nil, array) if array.instance_of?(Array)
        return sequence(array, tag_for("array", array.class), array) if array.instance_variables.empty?
        mapping(array, tag_for("array", array.class), { "internal" => Array.new(array), "ivars" => variables(array) })
      end

      def time_text(time) = time.strftime("%Y-%m-%d %H:%M:%S.%9N #{yield ? "Z" : "%:z"}")

      def other(object)
        case object
        when Time then register(object, plain(time_text(object) { object.utc? }))
        when Range then mapping(object, "!ruby/range", { "begin" => object.begin, "end" => object.end, "excl" => object.exclude_end? })
        when Regexp then register(object, tagged(object.inspect, "!ruby/regexp"))
        when Rational then mapping(object, "!ruby/object:Rational", { "denominator" => object.denominator, "numerator" => object.numerator })
        when Complex then mapping(object, "!ruby/object:Complex", { "real" => object.real, "image" => object.imaginary })
        when Encoding then tagged(object.name, "!ruby/encoding")
        when Enumerator then sequence(object, nil, object)
        when ::Set then mapping(object, tag_for("object", object.class), { "hash" => object.to_h { [it, true] }, **bare_variables(object) })
        when Struct then mapping(object, tag_for("struct", object.class), members(object).merge(bare_variables(object)))
        when Data then data(object)
        when ::Exception
          message = ::Exception.instance_method(:to_s).bind_call(object)
          mapping(object, tag_for("exception", object.class), { "message" => message, "backtrace" => object.backtrace, **bare_variables(object) })
        when Module
          kind = Class === object ? "class" : "module"
          register(object, tagged(object.name || raise(TypeError, "can't dump anonymous #{kind}: #{object}"), "!ruby/#{kind}", Scalar::SINGLE_QUOTED))
        else library_object(object) || mapping(object, object_tag(object), bare_variables(object))
        end
      end

      def members(record) = record.members.zip(record.deconstruct_keys(nil).values).to_h { |name, value| [name.to_s, value] }
      def object_tag(object) = Psych.dump_tags[object.class] || (object.instance_of?(Object) ? "!ruby/object" : tag_for("object", object.class))

      def data(data)
        return mapping(data, tag_for("data", data.class), members(data)) if data.instance_variables.empty?
        mapping(data, tag_for("data-with-ivars", data.class), { "members" => members(data), "ivars" => variables(data).transform_keys(&:name) })
      end

      def library_object(object)
        is_date = !Object.autoload?(:Date) && ::Date === object
        if is_date && ::DateTime === object
          register(object, tagged(time_text(object.gregorian) { object.offset.zero? }, "!ruby/object:DateTime"))
        elsif is_date then register(object, plain(object.gregorian.to_s))
        elsif defined?(::BigDecimal) && ::BigDecimal === object then tagged(object._dump, "!ruby/object:BigDecimal")
        end
      end

      def coded(object)
        coder = Coder.new(object_tag(object))
        object.encode_with(coder)
        case coder.type
        when :scalar then @builder.scalar(coder.scalar, nil, coder.tag, coder.tag.nil?, false, coder.style)
        when :seq then sequence(nil, coder.tag, coder.seq, coder.style)
        when :map then mapping(object, coder.tag, coder.map, coder.implicit, coder.style)
        else accept(coder.object)
        end
      end
    end

    class RestrictedYAMLTree < YAMLTree
      def initialize(builder, scanner, options)
        super
        @classes = [TrueClass, FalseClass, NilClass, Integer, Float, String, Array, Hash, *options[:permitted_classes]]
        @symbols = [*options[:permitted_symbols]]
      end

      def accept(object)
        raise BadAlias, "Tried to dump an aliased object" if @nodes.key?(object) && !@options[:aliases]
        unless @classes.include?(object.class) || Symbol === object && @symbols.include?(object)
          raise DisallowedClass.new("dump", Symbol === object ? "Symbol(#{object.inspect})" : object.class.name || object.class.inspect)
        end
        super
      end
    end
  end
end

# builtin: true

# The sizes of objects, what they refer to, and dumps of them as JSON.
module ObjectSpace
  # Describes objects, each on a line.
  module Dump
    TYPES = {
      String => "STRING", Array => "ARRAY", Hash => "HASH", Class => "CLASS", Module => "MODULE", Regexp => "REGEXP",
      MatchData => "MATCH", IO => "FILE", Struct => "STRUCT", Data => "STRUCT", Range => "STRUCT", Integer => "BIGNUM",
      Float => "FLOAT", Rational => "RATIONAL", Complex => "COMPLEX", Proc => "DATA", Method => "DATA", Time => "DATA"
    }.freeze
    ESCAPES = { "\"" => "\\\"", "\\" => "\\\\", "\n" => "\\n", "\r" => "\\r", "\t" => "\\t" }.freeze

    class << self
      def type_of(object) = TYPES.find { |type, _| type === object }&.last || "OBJECT"

      def to(output)
        case output
        when :string then (+"").tap { |text| yield text }
        when :stdout then yield($stdout).then { nil }
        when :file, nil then temporary_file.tap { |file| yield file }.flush
        when IO then output.tap { yield output }.flush
        else raise ArgumentError, "wrong output option: #{output.inspect}"
        end
      end

      def line(object)
        return immediate(object) unless __space_address(object)

        type, *others = __space_references(object).map { |other| address(other) }
        fields = { address: address(object), type: type_of(object), class: type, **details(object),
                   references: (others unless others.empty?), memsize: __space_size(object) }
        "{#{fields.compact.map { |name, value| "\"#{name}\":#{json(value)}" }.join(", ")}}\n"
      end

      private

      def address(object) = "0x#{__space_address(object).to_s(16)}"
      def immediate(object) = Symbol === object ? "{\"type\":\"SYMBOL\", \"value\":#{json(object.name)}}" : json(object)

      def temporary_file
        require "tempfile"
        Tempfile.create(%w[rubyheap .json])
      end

      def details(object)
        case object
        when String
          { bytesize: object.bytesize, value: (object if object.ascii_only?), encoding: object.encoding.name }
        when Array then { length: object.size }
        when Hash then { size: object.size }
        when Module then { name: Module.instance_method(:name).bind_call(object) }
        else {}
        end
      end

      def json(value)
        case value
        when String
          "\"#{value.gsub(/["\\\x00-\x1f\x7f]/) { |found| ESCAPES[found] || format("\\u%04x", found.ord) }}\""
        when Array then "[#{value.map { |item| json(item) }.join(", ")}]"
        when nil then "null"
        else value.to_s
        end
      end
    end
  end
  private_constant :Dump

  module_function

  def memsize_of(object) = __space_size(object)
  def memsize_of_all(type = BasicObject) = ObjectSpace.each_object(type).sum { |object| __space_size(object) }
  def dump(object, output: :string) = Dump.to(output) { |out| out << Dump.line(object) }

  def reachable_objects_from(object)
    __space_references(object).uniq { |other| __space_address(other) } if __space_address(object)
  end

  def count_objects_size(sizes = {})
    sizes.transform_values! { 0 }
    ObjectSpace.each_object do |object|
      [:TOTAL, :"T_#{Dump.type_of(object)}"].each { |key| sizes[key] = sizes.fetch(key, 0) + __space_size(object) }
    end
    sizes
  end

  def dump_all(output: :file, full: false, since: nil, shapes: true) # rubocop:disable Lint/UnusedMethodArgument
    raise NotImplementedError, "ObjectSpace.dump_all with since: is not implemented" if since

    Dump.to(output) do |out|
      ObjectSpace.each_object { |object| out << Dump.line(object) unless out.equal?(object) }
      out
    end
  end

  %i[
    trace_object_allocations trace_object_allocations_start trace_object_allocations_stop trace_object_allocations_clear
    allocation_sourcefile allocation_sourceline allocation_class_path allocation_method_id allocation_generation
    reachable_objects_from_root count_symbols count_tdata_objects count_imemo_objects internal_class_of
    internal_super_of
  ].each do |name|
    module_function(define_method(name) { |*| raise NotImplementedError, "ObjectSpace.#{name} is not implemented" })
  end
end

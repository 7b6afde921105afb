# builtin: true

# ASN.1 values, as trees. In here `Integer` and `Set` are ASN.1's, so Ruby's are written with `::`.
require "openssl"

module OpenSSL
  module ASN1
    class ASN1Error < OpenSSLError; end

    UNIVERSAL_TAG_NAME = %w[
      EOC BOOLEAN INTEGER BIT_STRING OCTET_STRING NULL OBJECT OBJECT_DESCRIPTOR EXTERNAL REAL ENUMERATED EMBEDDED_PDV
      UTF8STRING RELATIVE_OID - - SEQUENCE SET NUMERICSTRING PRINTABLESTRING T61STRING VIDEOTEXSTRING IA5STRING UTCTIME
      GENERALIZEDTIME GRAPHICSTRING ISO64STRING GENERALSTRING UNIVERSALSTRING CHARACTER_STRING BMPSTRING
    ].map { |name| name unless name == "-" }.freeze
    UNIVERSAL_TAG_NAME.each_with_index { |name, tag| const_set(name, tag) if name }

    # The class for each universal tag that has one.
    TYPES = {} # rubocop:disable Style/MutableConstant -- it is frozen once it is filled
    private_constant :TYPES

    class ASN1Data
      attr_accessor :value, :tag, :tag_class, :indefinite_length
      alias infinite_length indefinite_length
      alias infinite_length= indefinite_length=

      def initialize(value, tag, tag_class)
        raise ASN1Error, "invalid tag class" unless Symbol === tag_class
        raise ASN1Error, "tag number for :UNIVERSAL too large" if tag_class == :UNIVERSAL && tag > 2**31

        @tag = tag
        @value = value
        @tag_class = tag_class
        @indefinite_length = false
      end

      def to_der
        return encode(tag_class, tag, true, members) if Array === value
        raise ASN1Error, "indefinite length form cannot be used with the primitive encoding" if indefinite_length

        encode(tag_class, tag, false, __as_string(value))
      end

      private

      def members
        items = Array.try_convert(value) || value.to_a
        if indefinite_length
          items = items[0...-1] if EndOfContent === items[-1]
          raise ASN1Error, "indefinite length value cannot contain EOC octets" if items.any?(EndOfContent)
        end
        DER.join(items.map { |item| item.respond_to?(:to_der) ? item.to_der : __as_string(item) })
      end

      def encode(tag_class, tag, is_constructed, contents)
        kind = DER::TAG_CLASSES.index(tag_class) or raise ASN1Error, "invalid tag class: #{tag_class.inspect}"
        raise ASN1Error, "tag number not specified" if tag.nil? || (tag = __as_int(tag)) < 0

        first = (kind << 6) | (is_constructed ? 0x20 : 0)
        identifier = tag < 0x1f ? [first | tag].pack("C") : [first | 0x1f, tag].pack("Cw")
        indefinite_length ? identifier.append_as_bytes(0x80, contents, 0, 0) : DER.wrap(identifier, contents)
      end
    end

    # What has a universal type, and may be tagged over it.
    module Tagged
      attr_accessor :tagging

      def initialize(value, tag = nil, tagging = nil, tag_class = nil)
        raise ASN1Error, "must specify tag number" if tag.nil? && (tagging || tag_class || !universal_tag)
        raise ASN1Error, "invalid tagging method" unless tagging.nil? || Symbol === tagging

        super(value, tag || universal_tag, tag_class || (tagging ? :CONTEXT_SPECIFIC : :UNIVERSAL))
        @tagging = tagging
      end

      private

      def universal_tag = nil

      def tagged(is_constructed, contents)
        return encode(tag_class, tag, is_constructed, contents) unless tagging == :EXPLICIT
        raise ASN1Error, "explicit tagging of unknown tag" unless universal_tag

        encode(tag_class, tag, true, encode(:UNIVERSAL, universal_tag, is_constructed, contents))
      end
    end
    private_constant :Tagged

    class Primitive < ASN1Data
      include Tagged
      undef_method :indefinite_length=, :infinite_length=

      def to_der = tagged(false, contents)

      private

      def contents = __as_string(value)

      # Gives it the value that these contents stand for.
      def read(contents)
        @value = contents
      end
    end

    class Constructive < ASN1Data
      include Tagged
      include Enumerable

      def to_der = tagged(true, members)
      def each(&) = tap { value.each(&) }
    end

    class EndOfContent < ASN1Data
      def initialize = super("", EOC, :UNIVERSAL)
      def to_der = "\0\0".b
    end

    {
      Boolean: BOOLEAN, Integer: INTEGER, BitString: BIT_STRING, OctetString: OCTET_STRING, Null: NULL,
      ObjectId: OBJECT, Enumerated: ENUMERATED, UTF8String: UTF8STRING, Sequence: SEQUENCE, Set: SET,
      NumericString: NUMERICSTRING, PrintableString: PRINTABLESTRING, T61String: T61STRING,
      VideotexString: VIDEOTEXSTRING, IA5String: IA5STRING, UTCTime: UTCTIME, GeneralizedTime: GENERALIZEDTIME,
      GraphicString: GRAPHICSTRING, ISO64String: ISO64STRING, GeneralString: GENERALSTRING,
      UniversalString: UNIVERSALSTRING, BMPString: BMPSTRING
    }.each do |name, tag|
      type = TYPES[tag] = const_set(name, Class.new([SEQUENCE, SET].include?(tag) ? Constructive : Primitive))
      type.__send__(:private, type.define_method(:universal_tag) { tag })
      module_function(define_method(name) { |*arguments| type.new(*arguments) })
    end
    TYPES.freeze

    def EndOfContent = EndOfContent.new # rubocop:disable Naming/MethodName
    module_function :EndOfContent
  end
end

require "openssl/asn1/primitives"
require "openssl/asn1/decoder"

# builtin: true

module OpenSSL
  module ASN1
    # Reads BER into trees. A block is told of each header.
    class Decoder
      DEEPEST = 200

      def initialize(source, &observer)
        @bytes = Support.bytes(source)
        @observer = observer
        @at = 0
      end

      def all
        values = []
        values << value(@bytes.bytesize, 0) while @at < @bytes.bytesize
        values
      end

      def only
        found = value(@bytes.bytesize, 0)
        return found if @at == @bytes.bytesize

        raise ASN1Error, "Type mismatch. Total bytes read: #{@at} Bytes available: #{@bytes.bytesize} Offset: #{@at}"
      end

      private

      def value(limit, depth)
        raise ASN1Error, "nesting depth #{depth} exceeds limit" if depth > DEEPEST

        head = DER.header(@bytes, @at, limit)
        length = head.content_length || 0
        @observer&.call([depth, @at, head.start - @at, length, head.is_constructed, head.tag_class, head.tag])
        @at = head.start
        return constructed(head, members(head, limit, depth + 1)) if head.is_constructed

        @at += length
        primitive(head, @bytes.byteslice(head.start, length))
      end

      def members(head, limit, depth)
        limit = head.start + head.content_length if head.content_length
        found = []
        while @at < limit
          member = value(limit, depth)
          return found if EndOfContent === member && !head.content_length

          found << member
        end
        head.content_length ? found : raise(ASN1Error, "EOC missing in indefinite length value")
      end

      def constructed(head, members)
        node = if head.tag_class != :UNIVERSAL
                 ASN1Data.new(members, head.tag, head.tag_class)
               elsif [SEQUENCE, SET].include?(head.tag)
                 TYPES[head.tag].new(members)
               else
                 Constructive.new(members, head.tag, nil, :UNIVERSAL)
               end
        node.indefinite_length = head.content_length.nil?
        node
      end

      def primitive(head, contents)
        is_universal = head.tag_class == :UNIVERSAL
        if is_universal && head.tag == EOC
          return contents.empty? ? EndOfContent.new : raise(ASN1Error, "EOC not properly encoded")
        end

        type = TYPES[head.tag] if is_universal
        return ASN1Data.new(contents, head.tag, head.tag_class) unless type && type < Primitive

        type.new(nil).tap { |node| node.__send__(:read, contents) }
      end
    end
    private_constant :Decoder

    module_function

    def decode(der) = Decoder.new(der).only
    def decode_all(der) = Decoder.new(der).all

    def traverse(der, &)
      Decoder.new(der, &).only
      nil
    end
  end
end

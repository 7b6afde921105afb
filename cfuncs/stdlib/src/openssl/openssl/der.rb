# builtin: true

require "openssl"

module OpenSSL
  # Puts encodings together and takes them apart, as Strings. Certificates and the like are made of these.
  module DER
    SEQUENCE = 0x30
    NULL = "\x05\x00".b.freeze

    # Where an encoding's contents start, and how long they are. An indefinite length is nil.
    Header = Struct.new(:tag_class, :is_constructed, :tag, :start, :content_length)
    TAG_CLASSES = %i[UNIVERSAL APPLICATION CONTEXT_SPECIFIC PRIVATE].freeze

    class << self
      # `identifier` is a byte, or a String of them.
      def wrap(identifier, contents)
        length = contents.bytesize
        digits = length < 0x80 ? [length] : length.digits(256).reverse.then { |all| [0x80 | all.size, *all] }
        "".b.append_as_bytes(identifier, *digits, contents)
      end

      # Parts that are nil are left out.
      def join(parts) = parts.compact.each_with_object("".b) { |part, all| all.append_as_bytes(part) }
      def sequence(*parts) = list(parts)
      def list(parts) = wrap(SEQUENCE, join(parts))
      def set(parts) = wrap(0x31, join(parts.sort))
      def explicit(number, part) = part && wrap(0xa0 | number, part)
      def retag(identifier, part) = wrap(identifier, contents(part))
      def integer(number) = ASN1::Integer.new(number).to_der
      def enumerated(number) = ASN1::Enumerated.new(number).to_der
      def boolean(flag) = wrap(0x01, flag ? "\xff" : "\0")
      def octets(bytes) = wrap(0x04, __as_string(bytes))
      def bits(bytes) = wrap(0x03, "\0".b.append_as_bytes(bytes))
      def oid(name, error = ASN1::ASN1Error) = wrap(0x06, find_oid(name, error)[0])
      def algorithm(name) = sequence(oid(name), NULL)
      def generalized_time(time) = ASN1::GeneralizedTime.new(time).to_der

      # The form that RFC 5280 asks for in that year.
      def time(time)
        time = Time.at(Support.seconds(time)).utc
        time.year.between?(1950, 2049) ? ASN1::UTCTime.new(time).to_der : generalized_time(time)
      end

      # Its contents, and its names if it has any.
      def find_oid(name, error = ASN1::ASN1Error) = __oid_find(name) || raise(error, "OBJ_txt2obj: unknown object name")

      # The value of a primitive encoding.
      def read(der) = der && ASN1.decode(der).value
      def long_name(der) = ASN1.decode(der).then { |id| id.ln || id.oid }

      def contents(der)
        header(der, 0, der.bytesize).then do |head|
          der.byteslice(head.start, head.content_length || 0)
        end
      end

      # The encodings that a constructed one holds. That one must have definite lengths.
      def parts(der)
        return [] unless der

        bytes = contents(der)
        found = []
        at = 0
        while at < bytes.bytesize
          head = header(bytes, at, bytes.bytesize)
          raise ASN1::ASN1Error, "indefinite length in DER" unless head.content_length

          found << bytes.byteslice(at...(at = head.start + head.content_length))
        end
        found
      end

      # Takes the first of `parts` if it has one of these first bytes.
      def optional(parts, *identifiers) = (parts.shift if identifiers.include?(parts[0]&.getbyte(0)))

      # The same, for an explicit tag. It gives what is inside.
      def tagged(parts, number) = optional(parts, 0xa0 | number)&.then { |part| contents(part) }

      def header(der, at, limit)
        first = byte(der, at, limit)
        tag = first & 0x1f
        tag, at = long_tag(der, at, limit) if tag == 0x1f
        length, start = length(der, at + 1, limit)
        raise ASN1::ASN1Error, "too long" if length && start + length > limit
        raise ASN1::ASN1Error, "header too long" unless length || first.anybits?(0x20)

        Header.new(TAG_CLASSES[first >> 6], first.anybits?(0x20), tag, start, length)
      end

      def to_pem(label, der) = "-----BEGIN #{label}-----\n#{[der].pack("m48")}-----END #{label}-----\n"

      # The label, the body and the whole text of each block.
      def pem_blocks(text)
        text.b.split(/(?=-----BEGIN )/).filter_map do |part|
          found = /\A-----BEGIN ([^\r\n]{1,64}?)-----(.*?)-----END \1-----/m.match(part)
          [found[1], found[2], "#{found[0]}\n"] if found
        end
      end

      def from_pem(text, labels)
        pem_blocks(text).filter_map { |label, body| body.unpack1("m") if labels.include?(label) }
      end

      # The DER of a structure that comes as that or as PEM, once OpenSSL has accepted it as a `kind`.
      def load(source, kind, error, labels = [])
        bytes = Support.bytes(source)
        begin
          __der_check(kind, error, bytes)
        rescue OpenSSLError
          der = from_pem(bytes, labels)[0] or raise
          __der_check(kind, error, der)
        end
      end

      private

      def byte(der, at, limit) = at < limit ? der.getbyte(at) : raise(ASN1::ASN1Error, "header too long")

      def long_tag(der, at, limit)
        tag = 0
        while true
          part = byte(der, at += 1, limit)
          tag = (tag << 7) | (part & 0x7f)
          raise ASN1::ASN1Error, "header too long" if tag >= 1 << 31
          return [tag, at] if part < 0x80
        end
      end

      def length(der, at, limit)
        first = byte(der, at, limit)
        return [first, at + 1] if first < 0x80
        return [nil, at + 1] if first == 0x80

        count = first & 0x7f
        [(1..count).inject(0) { |length, offset| (length << 8) | byte(der, at + offset, limit) }, at + 1 + count]
      end
    end
  end
end

# builtin: true

module OpenSSL
  module X509
    # A distinguished name: a list of sets of attributes, each an OID and a String of some ASN.1 type.
    class Name
      include Comparable
      include OpenSSL::Marshal

      COMPAT = 0
      RFC2253 = 0x111_0317
      ONELINE = 0x82_031f
      MULTILINE = 0x2a4_0006
      DEFAULT_OBJECT_TYPE = ASN1::UTF8STRING
      OBJECT_TYPE_TEMPLATE = Hash.new(DEFAULT_OBJECT_TYPE).update(
        %w[C countryName serialNumber dnQualifier].to_h { |name| [name, ASN1::PRINTABLESTRING] },
        %w[DC domainComponent emailAddress].to_h { |name| [name, ASN1::IA5STRING] }
      ).freeze

      # Reads names in the form of RFC 2253.
      module RFC2253DN
        ESCAPE = /\\(?:\h\h|[ ,=+<>#;"\\])/
        ATTRIBUTE = /
          \G(?<type>[a-zA-Z][\da-zA-Z-]*|\d+(?:\.\d+)*)=
          (?:\#(?<der>(?:\h\h)+)|"(?<text>(?:[^\\"]|#{ESCAPE})*+)"|(?!\#)(?<text>(?:[^,=+<>;"\\]|#{ESCAPE})*+))
          (?<end>[,+]|\z)
        /x
        private_constant :ESCAPE, :ATTRIBUTE

        class << self
          # The type and the value of each attribute, the most general first.
          def scan(name)
            bytes = name.b
            attributes = []
            at = 0
            while true
              found = ATTRIBUTE.match(bytes, at) or
                raise NameError, "malformed RDN: #{name.byteslice(0, at)}=>#{name.byteslice(at..)}"
              raise NameError, "multi-valued RDN is not supported: #{name}" if found[:end] == "+"

              attributes.unshift([found[:type], *value(found)].map { |part| in_encoding(part, name.encoding) })
              return attributes if found[:end].empty?

              at = found.end(0)
            end
          end

          private

          def in_encoding(part, encoding) = String === part ? part.force_encoding(encoding) : part

          def value(found)
            return ASN1.decode([found[:der]].pack("H*")).then { |node| [node.value, node.tag] } if found[:der]

            [found[:text].gsub(ESCAPE) { |escape| escape.size == 3 ? [escape[1, 2]].pack("H2") : escape[1] }]
          end
        end
      end

      class << self
        def parse_rfc2253(text, template = OBJECT_TYPE_TEMPLATE) = new(RFC2253DN.scan(text), template)

        def parse_openssl(text, template = OBJECT_TYPE_TEMPLATE)
          attributes = text.start_with?("/") ? text[1..].split("/") : text.split(",").map(&:strip)
          new(attributes.map { |attribute| attribute.split("=", 2) }, template)
        end
        alias parse parse_openssl
      end

      def initialize(source = nil, template = nil)
        attributes = Array.try_convert(source)
        adopt(source.nil? || attributes ? DER.sequence : DER.load(source, "X509_NAME", "X509::NameError"))
        attributes&.each do |attribute|
          name, value, type = Support.expect(attribute, Array)
          add_entry(name, value, type || (template || OBJECT_TYPE_TEMPLATE)[name] || DEFAULT_OBJECT_TYPE)
        end
      end

      def to_der = @__der.dup

      def <=>(other)
        return unless Name === other

        to_der == other.to_der ? 0 : __name_compare(@__der, other.to_der)
      end
      alias cmp <=>
      def eql?(other) = cmp(other) == 0
      def hash = __name_hash(@__der)
      def hash_old = Digest.digest("MD5", @__der).unpack1("V")
      def inspect = "#<#{self.class} #{to_utf8}>"
      def pretty_print(printer) = printer.text("#<#{self.class} #{to_s(RFC2253)}>")

      def to_utf8
        escapes_high_bytes = 4
        __name_print(@__der, RFC2253 & ~escapes_high_bytes).force_encoding(Encoding::UTF_8)
      end

      def to_s(flags = nil)
        return __name_print(@__der, flags) if flags

        sets.map { |set| "/#{set.map { |attribute| shown(*read(attribute)) }.join("+")}" }.join.b
      end

      def to_a = sets.flatten.map { |attribute| read(attribute) }

      # `loc` counts attributes. `set` is -1 to join the set before that place, 1 the one at it, and 0 for a new one.
      def add_entry(name, value, type = nil, loc: -1, set: 0)
        name = __as_string(name)
        value = DER.wrap(__as_int(type || OBJECT_TYPE_TEMPLATE[name]), __as_string(value))
        attribute = DER.sequence(DER.oid(name, NameError), value)
        all = sets
        owners = all.each_with_index.flat_map { |members, at| [at] * members.size }
        loc = owners.size unless loc.between?(0, owners.size)
        joined = { -1 => (owners[loc - 1] if loc > 0), 1 => owners[loc] }[set]
        joined ? all[joined] << attribute : all.insert(owners[loc] || all.size, [attribute])
        adopt(DER.list(all.map { |members| DER.set(members) }))
        self
      end

      private

      def sets = DER.parts(@__der).map { |set| DER.parts(set) }

      def adopt(der)
        @__der = der
      end

      def read(attribute)
        id, value = DER.parts(attribute)
        [DER.read(id), DER.contents(value), value.getbyte(0) & 0x1f]
      end

      def shown(name, value, _type)
        "#{name}=#{value.gsub(%r{[^ -~]|[/+]}n) do |byte|
                     "/+".include?(byte) ? "\\#{byte}" : format("\\x%02X", byte.ord)
                   end}"
      end
    end
  end
end

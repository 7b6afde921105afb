# builtin: true

# Keys on elliptic curves, the curves, and their points.
module OpenSSL
  module PKey
    class EC < PKey
      include Classic

      EXPLICIT_CURVE = 0
      NAMED_CURVE = 1
      # The first byte of a point in each form.
      FORMS = { compressed: 2, uncompressed: 4, hybrid: 6 }.freeze
      private_constant :FORMS

      class << self
        def builtin_curves = __curve_names
        def generate(curve) = Support.adopt(self, __key_generate(Support.key(EC.new(curve)), [], false))
      end

      immutable :group=, :private_key=, :public_key=, :generate_key!, :generate_key

      def initialize(source = nil, password = nil, &)
        super()
        source = Group.new(source) if String === source && __curve_names.assoc(source)
        case source
        when EC then adopt(Support.key(source))
        when Group then load_key("EC", source.to_pem, nil)
        else load_key("EC", source, password, &)
        end
      end

      def group = Group.new(parameters_der)
      def private_key = number("priv")
      def public_key = __key_octets(handle, "pub")&.then { |octets| Point.new(group, octets) }
      def private? = !private_key.nil?
      def public? = !__key_octets(handle, "pub").nil?
      alias private_key? private?
      alias public_key? public?
      def check_key = __key_is_sound(handle, private? ? "pair" : "public") || raise(PKeyError, "EVP_PKEY_check")
      def dsa_sign_asn1(digest) = sign_raw(nil, digest)
      def dsa_verify_asn1(digest, signature) = verify_raw(nil, signature, digest)

      def dh_compute_key(point)
        derive_with(DER.sequence(DER.oid("id-ecPublicKey"), parameters_der), point.to_octet_string(:uncompressed))
      end

      class Group
        class Error < OpenSSLError; end

        def initialize(*arguments)
          @__handle = case arguments.size
                      when 1 then find(arguments[0])
                      when 4 then define(*arguments)
                      else raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1 or 4)"
                      end
        end

        def eql?(other) = __curve_equals(handle, Support.expect(other, Group).handle)
        alias == eql?
        def to_der = __curve_encode(handle, false)
        def to_pem = DER.to_pem("EC PARAMETERS", to_der)
        def to_text = __curve_encode(handle, true)
        def curve_name = __curve_origin(handle)[0]
        def seed = __curve_origin(handle)[1].then { |bytes| bytes unless bytes.empty? }
        def degree = __curve_settings(handle)[0]
        def asn1_flag = __curve_settings(handle)[1]
        def point_conversion_form = FORMS.key(__curve_settings(handle)[2])
        def generator = __curve_generator(handle)&.then { |octets, _| Point.new(self, octets) }
        def order = BN.new(__curve_generator(handle)&.dig(1, 0) || 0)
        def cofactor = BN.new(__curve_generator(handle)&.dig(1, 1) || 0)

        def set_generator(point, order, cofactor)
          octets = Support.expect(point, Point).to_octet_string(:uncompressed)
          __curve_set_generator(handle, octets, Support.integer(order), Support.integer(cofactor))
          self
        end

        def asn1_flag=(flag)
          configure(flag:)
        end

        def point_conversion_form=(form)
          configure(form:)
        end

        def seed=(bytes)
          configure(bytes:)
        end

        protected

        def handle = @__handle || raise("EC_GROUP is not initialized")

        private

        def configure(flag: asn1_flag, form: point_conversion_form, bytes: seed || "")
          number = FORMS[form] or raise ArgumentError, "unsupported point conversion form #{form.inspect}"
          __curve_configure(handle, flag, number, bytes)
        end

        def find(source)
          return __curve_copy(source.handle) if Group === source

          bytes = Support.bytes(source)
          return __curve_named(bytes) if bytes.match?(/\A[\w .-]*\z/)

          __curve_decode(DER.from_pem(bytes, ["EC PARAMETERS"])[0] || bytes)
        end

        def define(field, *numbers)
          raise ArgumentError, "unknown symbol, must be :GFp or :GF2m" unless %i[GFp GF2m].include?(field)

          __curve_new(field == :GF2m, *numbers.map { |number| Support.integer(number) })
        end

        def initialize_copy(_original)
          @__handle = __curve_copy(handle)
        end
      end

      class Point
        class Error < OpenSSLError; end

        INFINITY = "\0".b.freeze
        private_constant :INFINITY

        def initialize(source, encoded = nil)
          encoded = source.octets if Point === source
          @__group = Point === source ? source.group : Support.expect(source, Group)
          encoded = encoded.zero? ? INFINITY : encoded.to_s(2) if BN === encoded
          @__octets = __point_convert(curve, encoded || INFINITY, FORMS[:uncompressed])
        end

        def group = @__group
        def eql?(other) = group == Support.expect(other, Point).group && octets == other.octets
        alias == eql?
        def infinity? = octets == INFINITY
        def to_bn(form = group.point_conversion_form) = BN.new(to_octet_string(form), 2)
        def set_to_infinity! = tap { @__octets = INFINITY }
        def invert! = tap { @__octets = __point_invert(curve, octets) }
        def add(other) = Point.new(group, __point_add(curve, octets, Support.expect(other, Point).octets))

        # A point is checked when it is made, and is kept in affine coordinates.
        def on_curve? = true
        def make_affine! = self

        def to_octet_string(form)
          number = FORMS[form] or raise ArgumentError, "unsupported point conversion form #{form.inspect}"
          __point_convert(curve, octets, number)
        end

        def mul(factor, offset = nil)
          raise NotImplementedError, "OpenSSL::PKey::EC::Point#mul with an array is not supported" if Array === factor

          Point.new(group, __point_multiply(curve, octets, Support.integer(factor), offset && Support.integer(offset)))
        end

        protected

        def octets = @__octets

        private

        def curve = group.__send__(:handle)
      end
    end
  end
end

# builtin: true

require "openssl"

module OpenSSL
  # A structure that is kept as its DER, or as the DER of each field, or both.
  #
  # Its class has `split`, from the DER to a Hash of fields, and `assemble`, the other way. The bytes that were read are
  # kept until a field changes, since a signature covers exactly those. The Hash is replaced and never changed, so
  # copies may share it.
  module Record
    # How each kind of field is read and written.
    CODECS = {
      number: [->(der) { DER.read(der) }, ->(number) { DER.integer(number) }],
      time: [->(der) { DER.read(der) }, ->(time) { DER.time(time) }],
      name: [->(der) { Support.adopt(X509::Name, der) }, ->(name) { Support.expect(name, X509::Name).to_der }],
      key: [->(der) { PKey.read(der) }, ->(key) { Support.expect(key, PKey::PKey).public_to_der }]
    }.freeze

    module ClassMethods
      private

      # Defines a reader and a writer for each field. One that has no value reads as nil.
      def fields(**kinds)
        kinds.each do |name, kind|
          read, write = CODECS[kind]
          define_method(name) { field(name)&.then(&read) }
          define_method("#{name}=") { |value| change(name => write.call(value)) }
        end
      end

      # The same for a field that is an Array of the records that the block names, with a method that adds one.
      def list(name, adder, &type)
        encode = ->(item) { Support.expect(item, type.call).to_der }
        define_method(name) { (field(name) || []).map { |der| Support.adopt(type.call, der) } }
        define_method("#{name}=") { |items| change(name => Support.expect(items, Array).map(&encode)) }
        define_method(adder) { |item| item.tap { change(name => [*field(name), encode.call(item)]) } }
      end
    end

    def self.included(base) = base.extend(ClassMethods)

    def to_der = (@__der || assemble).dup
    def ==(other) = Record === other && (other.is_a?(self.class) || is_a?(other.class)) && to_der == other.to_der

    private

    def all_fields = @__fields || (@__der ? split(@__der) : {}).tap { |found| @__fields = found unless frozen? }
    def field(name) = all_fields[name]
    def unless_empty(parts) = (DER.list(parts) unless parts.nil? || parts.empty?)

    def adopt(der)
      @__der = der
      @__fields = nil
    end

    def change(changes)
      @__fields = all_fields.merge(changes)
      @__der = nil
      self
    end
  end
  private_constant :Record

  # A record that is a body, an algorithm and a signature. Its class has `split_body` and `assemble_body`, and
  # `der_format`: OpenSSL's name for the type, the class of its errors, and its labels in PEM.
  module Signed
    # What stands in for the parts that are not there yet, so that OpenSSL can parse the rest.
    NO_ALGORITHM = "\x30\x03\x06\x01\x00".b.freeze
    NO_BITS = "\x03\x01\x00".b.freeze
    NO_KEY = DER.sequence(NO_ALGORITHM, NO_BITS).freeze
    NO_NAME = DER.sequence.freeze
    NO_TIME = "\x17\x0d700101000000Z".b.freeze

    def initialize(source = nil)
      adopt(DER.load(source, *der_format)) unless source.nil?
    end

    def to_pem = DER.to_pem(der_format[2][0], to_der)
    def to_s = to_pem
    def to_text = __der_print(*der_format[0, 2], to_der)
    def verify(key) = __der_verify(*der_format[0, 2], to_der, Support.key(key))
    def signature_algorithm = field(:algorithm) ? DER.long_name(DER.parts(field(:algorithm))[0]) : "NULL"

    def sign(key, digest)
      algorithm = __key_signature_algorithm(Support.key(key), digest && Support.digest_name(digest))
      change(algorithm:, body_algorithm: algorithm)
      change(signature: DER.bits(key.sign(digest, assemble_body)))
    rescue PKey::PKeyError => error
      raise OpenSSL.const_get(der_format[1]), error.message
    end

    private

    def assemble = DER.sequence(assemble_body, field(:algorithm) || NO_ALGORITHM, field(:signature) || NO_BITS)

    def split(der)
      body, algorithm, signature = DER.parts(der)
      { **split_body(DER.parts(body)), algorithm:, signature: }
    end
  end
  private_constant :Signed
end

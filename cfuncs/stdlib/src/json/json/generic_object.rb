require "json"
require "ostruct"

module JSON
  # An OpenStruct that reads and writes itself as JSON.
  class GenericObject < OpenStruct
    class << self
      alias [] new

      attr_writer :json_creatable

      def json_creatable? = @json_creatable || false
      def json_create(fields) = new(fields.to_h.except(JSON.create_id))
      def dump(object, *rest) = ::JSON.dump(object, *rest)

      def load(source, visitor = nil, options = {})
        ::JSON.load(source, visitor, options.merge(object_class: self)) || new # rubocop:disable Security/JSONLoad
      end

      # Also converts the Hashes within.
      def from_hash(object)
        return new(object.to_hash.transform_values { |value| from_hash(value) }) if object.respond_to?(:to_hash)

        object.respond_to?(:to_ary) ? object.to_ary.map { |item| from_hash(item) } : object
      end
    end

    def to_hash = to_h
    def |(other) = self.class[other.to_hash.merge(to_hash)]
    def as_json(*) = { JSON.create_id => self.class.name }.merge(to_hash)
    def to_json(*state) = as_json.to_json(*state)
  end
end

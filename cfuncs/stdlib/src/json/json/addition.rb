require "json"

module JSON
  # What the files of json/add share. Each lets a class write itself as an object that names it, and be read back.
  module Addition
    # `fields` runs as a method of an instance, and `create` as one of the class, with those fields.
    def self.define(type, fields:, create:)
      type.define_singleton_method(:json_create) { |object| instance_exec(object, &create) }
      type.define_method(:as_json) { |*| { JSON.create_id => self.class.name, **instance_exec(&fields) } }
      type.define_method(:to_json) { |*state| as_json.to_json(*state) }
    end

    def self.check_named(object)
      raise JSONError, "Only named structs are supported!" unless object.class.name
    end
  end
end

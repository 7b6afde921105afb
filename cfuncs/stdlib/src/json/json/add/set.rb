require "json/addition"

JSON::Addition.define(
  Set,
  fields: -> { { "a" => to_a } },
  create: ->(object) { new(object["a"]) }
)

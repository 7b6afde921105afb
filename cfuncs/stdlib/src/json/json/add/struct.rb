require "json/addition"

JSON::Addition.define(
  Struct,
  fields: -> { JSON::Addition.check_named(self) || { "v" => values } },
  create: ->(object) { new(*object["v"]) }
)

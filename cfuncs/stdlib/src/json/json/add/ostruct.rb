require "json/addition"
require "ostruct"

JSON::Addition.define(
  OpenStruct,
  fields: -> { JSON::Addition.check_named(self) || { "t" => to_h } },
  create: ->(object) { new(object["t"] || object[:t]) }
)

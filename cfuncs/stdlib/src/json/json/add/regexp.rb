require "json/addition"

JSON::Addition.define(
  Regexp,
  fields: -> { { "o" => options, "s" => source } },
  create: ->(object) { new(object["s"], object["o"]) }
)

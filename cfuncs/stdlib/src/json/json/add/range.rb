require "json/addition"

JSON::Addition.define(
  Range,
  fields: -> { { "a" => [self.begin, self.end, exclude_end?] } },
  create: ->(object) { new(*object["a"]) }
)

require "json/addition"
require "date"

JSON::Addition.define(
  Date,
  fields: -> { { "y" => year, "m" => month, "d" => day, "sg" => start } },
  create: ->(object) { civil(*object.values_at("y", "m", "d", "sg")) }
)

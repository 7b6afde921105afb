require "json/addition"
require "date"

JSON::Addition.define(
  DateTime,
  fields: lambda {
    { "y" => year, "m" => month, "d" => day, "H" => hour, "M" => min, "S" => sec, "of" => offset.to_s, "sg" => start }
  },
  create: ->(object) { civil(*object.values_at("y", "m", "d", "H", "M", "S"), object["of"].to_r, object["sg"]) }
)

require "json/addition"

JSON::Addition.define(
  Complex,
  fields: -> { { "r" => real, "i" => imaginary } },
  create: ->(object) { Complex(object["r"], object["i"]) }
)

require "json/addition"

JSON::Addition.define(
  Rational,
  fields: -> { { "n" => numerator, "d" => denominator } },
  create: ->(object) { Rational(object["n"], object["d"]) }
)

require "json/addition"

JSON::Addition.define(
  Exception,
  fields: -> { { "m" => message, "b" => backtrace } },
  create: ->(object) { new(object["m"]).tap { |error| error.set_backtrace(object["b"]) } }
)

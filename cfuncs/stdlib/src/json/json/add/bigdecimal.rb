require "json/addition"
require "bigdecimal"

JSON::Addition.define(
  BigDecimal,
  fields: -> { { "b" => _dump.force_encoding(Encoding::UTF_8) } },
  create: ->(object) { _load(object["b"]) }
)

require "json/addition"

JSON::Addition.define(
  Time,
  fields: -> { { "s" => tv_sec, "n" => tv_nsec } },
  create: ->(object) { at(object["s"], object["u"] ? object["u"] * 1000 : object["n"], :nsec) }
)

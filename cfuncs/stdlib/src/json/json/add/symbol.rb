require "json/addition"

JSON::Addition.define(
  Symbol,
  fields: -> { { "s" => to_s } },
  create: ->(object) { object["s"].to_sym }
)

class Symbol
  remove_method :to_json

  # A strict generator takes a Symbol for a String.
  def to_json(state = nil, *) = (JSON::State.from_state(state).strict? ? to_s : as_json).to_json(state)
end

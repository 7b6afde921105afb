# A Hash key of a String subclass is written by its own to_json.
require "json"
class Escaped < String
  def to_s = self
  def to_json(*) = super.gsub("<") { "\\u003c" }
end
puts JSON.generate({ Escaped.new("<k") => Escaped.new("<v") })

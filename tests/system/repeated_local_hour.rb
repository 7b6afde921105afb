# A local time that occurs twice, when clocks go back, resolves to the same instant as on CRuby.
require "time"
{ "EST5EDT,M3.2.0,M11.1.0" => "2021-11-07 01:30:00",
  "CET-1CEST,M3.5.0,M10.5.0/3" => "2021-10-31 02:30:00" }.each do |zone, text|
  ENV["TZ"] = zone
  parts = text.scan(/\d+/).map(&:to_i)
  p [Time.local(*parts), Time.new(*parts), Time.new(text), Time.parse(text),
     Time.strptime(text, "%F %T")].map(&:utc_offset)
end

# Parses and generates a list of orders as JSON and as YAML. `PART=json_parse` and the like time one of the four alone.
require "harness"
require "json"
require "yaml"

ORDERS = Array.new(400) do |id|
  lines = Array.new(1 + id % 5) { { "sku" => "SKU-#{id * 31 + it}", "count" => it + 1, "price" => (id * 37 % 9000 + 99) / 100.0 } }
  customer = { "name" => "Customer #{id} Müller", "email" => "user#{id}@example.org", "vip" => id % 7 == 0 }
  { "id" => 1_000_000 + id, "customer" => customer, "lines" => lines, "coupon" => nil, "note" => "Ring twice.\n\"Fragile\" goods" }
end
JSON_TEXT, YAML_TEXT = JSON.generate(ORDERS), YAML.dump(ORDERS)
raise "round trip failed" unless JSON.parse(JSON_TEXT) == ORDERS && YAML.load(YAML_TEXT) == ORDERS

PARTS = {
  "json_parse" => [-> { 50.times.sum { JSON.parse(JSON_TEXT).size } }, 20_000],
  "json_generate" => [-> { 100.times.sum { JSON.generate(ORDERS).bytesize } }, 11674400],
  "yaml_load" => [-> { YAML.load(YAML_TEXT).size }, 400],
  "yaml_dump" => [-> { YAML.dump(ORDERS).bytesize }, 124747]
}.freeze
CHOSEN = ENV["PART"] ? PARTS.fetch_values(ENV["PART"]) : PARTS.values

run_benchmark { CHOSEN.each { |work, expected| (result = work.call) == expected or raise "wrong result: #{result}" } }

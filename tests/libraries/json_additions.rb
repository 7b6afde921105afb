require "json"
%w[core bigdecimal complex ostruct rational set].each { |name| require "json/add/#{name}" }
require_relative "show_lines"

Pair = Struct.new(:left, :right)

def there_and_back(object) = JSON.generate(object).then { |text| [text, JSON.unsafe_load(text)] }

show_lines <<~'RUBY'
  [BigDecimal("2.5"), 2i, 2 / 3r, 1..2, /a/m, Set[1], Pair.new(1, :b), OpenStruct.new(a: 1)].map { there_and_back(it) }
  [Date.new(2023, 9, 7), DateTime.new(2023, 9, 7, 1, 2, 3, "-02:00"), KeyError.new("k")].map { there_and_back(it) }
  [there_and_back(Time.at(5, 7, :nsec))[1].nsec, JSON.unsafe_load("\xFF".to_json_raw), JSON.generate(:a, strict: true)]
  JSON.parse('{"a": {"b": [1]}}', object_class: JSON::GenericObject).then { [it.a.b, it.to_json] }
  JSON::Coder.new { it.bytes.join("-") }.dump({ "\xFF" => "\xFE" })
  JSON.generate(Class.new(String) { def to_s = "other" }.new("own") => 1)
  JSON.parse("\"\x80\"".dup.force_encoding("US-ASCII"))
RUBY

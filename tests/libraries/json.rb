require_relative "show"
p defined?(JSON), {}.respond_to?(:to_json)
require "json"
require "stringio"

[
  "", "[", "[1", "[1,]", "[1 2]", "{", "{1:2}", '{"a" 1}', '{"a":1,"b" 1}', '{"a":1', '{"a":1,}', '{"a":}', "nulx y", "NaN",
  "-Infinity", '"\\u0', "-", "01", "1.", "1e+", "2.5x", ".5", '"abc', "\"a\nb\"", '"a\\', "\"a\\\nb\"", '"\\q"', '"\\u12zz"',
  '"\\ud83d"', '"\\ud83d\\u0041"', '"\\ud83d\\ude00\\u00e9\\n\\/"', '"\\ude00"', "[1]\n  x", "/* a */ 1 // b", "/* a", "1 /",
  "[\n1,\n  #{"é" * 40}]", "[" * 101, "\0", "\"\xff\"", "[-0, -0.0, 0.1, 1.25e2, 1E400, 123456.789012345678, 4611686018427387904]",
  "[999999999999999999, -123456789012345678901234567890]", '{"a":{"a":[{}]},"b":null,"a":true}'
].each { |text| show { JSON.parse(text) } }

begin
  JSON.parse("[\n\n  1,\n  ?]")
rescue JSON::ParserError => error
  p [error.line, error.column]
end
show { JSON.parse(nil) }
show { JSON.parse("[" * 1_000_000, max_nesting: false) }
show { JSON.parse("[[1]]", max_nesting: 1) }
show { JSON.parse('{"a":1,"a":2}', allow_duplicate_key: false) }
show { JSON.parse('{"é":[1,],"b":NaN,}', symbolize_names: true, allow_trailing_comma: true, allow_nan: true) }
show { JSON.parse('{"a":["b"]}', freeze: true).then { [it, it["a"], it["a"][0]].map(&:frozen?) } }
show { [String, Rational].map { JSON.parse("[1.5]", decimal_class: it) } }
show { JSON.parse('{"a":[1]}', object_class: Class.new(Hash) { def inspect = "own#{super}" }, array_class: Set) }
show { JSON.parse('["é"]'.encode("UTF-16LE")) }
show { JSON.load(StringIO.new('[1,{"a":"b"}]'), proc { p it }) }
show { [JSON.load(""), JSON.load(nil), JSON("[1]"), JSON([1])] }

Point = Struct.new(:x) do
  def self.json_create(fields) = new(fields["x"])
  def to_json(*args) = { JSON.create_id => "Point", x: }.to_json(*args)
end
puts JSON.pretty_generate([Point.new([1]), [], {}, { 1 => :a, nil => 1..2 }])
show { [JSON.unsafe_load(Point.new(2).to_json), JSON.parse(Point.new(2).to_json)] }
show { JSON.generate([1e20, 1e15, 1e14, 1e-4, 1e-5, 1.2e-9, 1e-10, -1.234e100, -0.0, 2**70, nil, true]) }
[0.0 / 0, "\xff", "\xff".b, "é".encode("ISO-8859-1"), "long enough \" for words \\ \e\b\f\x7f"].each { |it| show { JSON.generate(it) } }
show { JSON.generate("/\u2028é", script_safe: true) + JSON.generate("é😀", ascii_only: true) }
show { JSON.generate([Object.new], strict: true) }
show { JSON.generate({ 1 => 2 }, strict: true) }
show { JSON.generate({ a: 1, "a" => 2 }, allow_duplicate_key: false) }
show { JSON.generate([].tap { it << it }) }
show { JSON.dump([].tap { it << it }) }
show { JSON.dump([[1]], 1) }
show { JSON.dump([0.0 / 0], StringIO.new).string }
show { JSON.generate({ a: [1] }, indent: "\t", space_before: " ", array_nl: "\n") }
show { JSON::Coder.new { |object, is_key| "#{object.class} #{is_key}" }.dump({ 1 => 1..2, a: JSON::Fragment.new("[ ]") }) }
show { JSON::State.new(indent: " ", max_nesting: 3).tap { it.space = "_" }.to_h }
show { [nil, 1.5, "a", :b, Class.new(Array).new([1])].map(&:to_json) }
growing = { a: Object.new }
growing[:a].define_singleton_method(:to_json) { |*| (growing[growing.size] = self) && "1" }
show { growing.to_json }
p growing.merge!(b: 1).size

random = Random.new(1)
floats = Array.new(300) { (random.rand * 10**random.rand(-12..18)).round(random.rand(1..17)).to_f }
p JSON.parse(JSON.generate(floats)) == floats, JSON.parse(floats.inspect) == floats

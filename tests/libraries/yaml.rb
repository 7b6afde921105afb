require_relative "show"
require "yaml"

Pair, Value = Struct.new(:a, :b), Data.define(:x)
class Node; def initialize = (@name, @links = "n", [self]); end
class Text < String; end
class List < Array; end
class Table < Hash; end

class Coded
  def encode_with(coder) = coder["v"] = 3
  def init_with(coder) = @v = coder["v"]
end

def marked(object) = object.tap { it.instance_variable_set(:@z, 1) }

shared = [1]
[
  [nil, true, 2**70, 1.5, 1e20, 0.0 / 0, -1.0 / 0, :a, :"a b", :""],
  ["", "y", "yes", "null", "~", "1", "1.5", "1_0", "1,000", "0o7", "089", "0x1f", ":a", "a: b", "- a", "12:30", "1e3", ".5", "."],
  ["a\nb", "a\nb\n", "a\n", "a\n\n", "a\nb\n\n", " a", "<<", "é😀", "\xff".b, "a'b\"", "\e", "a " * 60],
  { nil => [], a: {}, "b" => [1, { c: 2 }], [1] => 2, "<<" => { a: 1 } }, [shared, shared], [1..2, (1..), /a/i, 1/2r, 1+2i],
  [Time.utc(2020, 1, 2, 3, 4, 5), Time.new(2020, 1, 2, 3, 4, 5.5r, "-03:30")], marked(Pair.new(1)), Struct.new(:q).new(1),
  Value.new([2]), Node.new, [Object.new, String, Kernel, Encoding::UTF_8], RuntimeError.new("x"), Set[1], Coded.new,
  [Text.new("a"), marked(Text.new("a")), List[1], marked(List[1]), Table[1, 2], marked(Table[1, 2])], [Psych::Omap[1, 2], Psych::Set[1, nil]]
].each do |object|
  puts text = object.to_yaml
  p YAML.unsafe_load(text).to_yaml == text
end

scalars = <<~'TEXT'.split(/ \| |\n/)
  y | Yes | oN | OFF | nUll | ~ | 0b11 | 017 | 0o17 | -0x_f | 1_000 | 1__0 | 1_ | 1,000 | +1 | 1.5e3 | 1.5e+3 | 1e+3 | 1. | -.5
  1_0.5 | 1.5_0 | . | -.Inf | .NaN | 1:30 | -1:30:15 | 1:30.5 | 08 | 0.1.2 | 2020-13-01 | 2020-01-02T03:04:05.25+09:00
  2020-01-02 03:04:05 -5 | 2020-01-02 03:04:05Z | :a | :'a b' | ':a' | !!str 1 | !!int '1' | !!float 1 | ! 1 | !foo 1 | !foo '1'
  !ruby/sym a | !!binary YQ== | !!set {a} | !!omap [a: 1] | !foo {a: 1} | !foo [1] | !ruby/range 1...2
TEXT
scalars.each { |text| show { [text, YAML.unsafe_load("- #{text}").first] } }
p YAML.unsafe_load("2020-01-02 03:04:05").getutc
p YAML.load("a: &a {x: 1}\nb: {y: 0, x: 0, <<: *a}\nc: {<<: [*a, {x: 2, y: 2}]}\nd: {<<: 1}", aliases: true, symbolize_names: true)
["a: &a 1\nb: *a", "2020-01-01", "!ruby/object:Node {}", "!ruby/regexp /a/", "!ruby/class String", "!ruby/struct {a: 1}",
 "!ruby/exception {}", "!ruby/hash:Table {}", "a: [", "a: b: c", "\"a", "\xff", "a:\n\t- b", "", "a: |\n  x"].each { |text| show { YAML.load(text) } }
show { YAML.safe_load(":a", permitted_classes: [Symbol], permitted_symbols: [:b]) }
show { YAML.safe_load("a: [b]", freeze: true).then { [it, it["a"], it["a"][0]].map(&:frozen?) } }
show { YAML.unsafe_load("*a") }
show { YAML.unsafe_load("!ruby/object:Nope {}") }
show { [YAML.unsafe_load(""), YAML.parse(""), YAML.load_stream("--- 1\n--- 2"), YAML.load("", fallback: 3)] }
show { YAML.load("a:\n  - [", filename: "f.yml") }
[{ a: 1 }, Node.new, [shared, shared], { "a" => 1 }].each { |object| show { YAML.safe_dump(object) } }
show { YAML.dump({ a: { b: [1] }, c: "a " * 20 }, indentation: 4, line_width: 20, header: true, stringify_names: true) }
show { YAML.dump_stream(1, [2], "a\n", nil, {}) }
show { YAML.parse("a: 1").to_yaml }
show { YAML.parse_stream("%TAG ! tag:x,2000:\n--- !t\na: [1, 'b']").then { [it.to_yaml, it.map { |node| [node.start_line, node.end_column] }] } }
YAML.add_domain_type("example.org,2020", "twice") { |_, value| value * 2 }
p YAML.load("!twice ab")
p YAML.load("[2020-1-2, 2020-02-31]", permitted_classes: [Date]).map(&:to_s)
puts text = [Date.new(2020, 1, 2), DateTime.new(2020, 1, 2, 3, 4, 5), "2020-01-02"].to_yaml
p YAML.unsafe_load(text).map(&:class)
["!ruby/object: {a: 1}", "!ruby/exception: {message: x}", "!ruby/string: x", "!str: x"].each do |nameless|
  show { YAML.safe_load(nameless) }
  show { YAML.unsafe_load(nameless).class }
end

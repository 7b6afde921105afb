require "stringio"
require "yaml"
require "psych/handlers/recorder"
require_relative "show_lines"

# An IO that tells how far it has been read.
class Trickle
  attr_reader :parts

  def initialize(*parts) = @parts = parts
  def external_encoding = Encoding::UTF_8
  def read(_size) = @parts.shift&.then { |part| Exception === part ? raise(part) : part }
end

class Marks < Psych::Handler
  attr_reader :seen

  def initialize
    super
    @seen = []
  end

  def run(text) = (@parser = Psych::Parser.new(self)).parse(text) && seen
  def scalar(value, *) = seen << [value, *@parser.mark]
end

class Labels < Set
  def add(label) = super(label.downcase)
end

def written(type) = StringIO.new.tap { |io| type.new(io).start { |stream| yield stream } }.string

show_lines <<~'RUBY'
  io = Trickle.new("--- 1\n...\n--- 2\n", "...\n--- 3\n", "...\n"); left = []; YAML.load_stream(io) { left << [it, io.parts.size] }; left
  YAML.load(Trickle.new("a: [1,", IOError.new("cut off")))
  YAML.load(Trickle.new("a: \xC3".b, "\xA9\n".b))
  ["a: é\r\nb: 2\r\n", "a: é".encode("UTF-16BE"), "a: é".encode("ISO-8859-1"), "a: é".b].map { YAML.load(it) }
  YAML.load(StringIO.new("\uFEFFa: é".encode("UTF-16LE").b))
  Marks.new.run("a: x\nb:\n  - 'c'\n")
  Psych::Handlers::Recorder.new.tap { Psych::Parser.new(it).parse("[*a]") }.events
  written(Psych::Stream) { it << { "a" => [1] }; it << :b }
  written(Psych::JSON::Stream) { it << { a: [1, nil, "x"] } }
  Psych.to_json([Time.utc(2001), 1..2, { "k" => 1.5 }])
  YAML.parse_stream("- a: b").then { |tree| [].tap { Psych::Visitors::DepthFirst.new(it.method(:<<)).accept(tree) }.map(&:class) }
  YAML.unsafe_load(YAML.dump(Labels.new(%w[a B]))).then { [it.class, it.to_a, it.include?("b")] }
  YAML.unsafe_load(YAML.dump(DateTime.new(1500, 3, 1, 4, 5, 6.5r, "+02:00")))
  YAML.dump(DateTime.new(1582, 10, 10, 0, 0, 0, 0, Date::GREGORIAN))
RUBY

# The second string is the document. The options choose whether it comes from an IO, and what is made of it.

require "stringio"
require "yaml"

PERMITTED = [Symbol, Date, DateTime, Time, Set, Range, Regexp, Rational, Complex, Psych::Set, Psych::Omap].freeze

LINES = TracePoint.new(:line) { |event| reached((event.path.size * 509) + event.lineno) }
LINES.enable

def scalars(tree) = tree.grep(Psych::Nodes::Scalar).map(&:value)

# As on CRuby, an object whose fields are not those of its class may raise a NameError.
def load_objects(source, flags)
  attempt { YAML.safe_load(source, permitted_classes: PERMITTED, **flags) }
rescue NameError
  nil
end

def fuzz(_, document, options)
  source = -> { options.odd? ? StringIO.new(document) : document }
  flags = { aliases: options[1] == 1, symbolize_names: options[2] == 1, freeze: options[3] == 1 }
  # Aliases can make a small document stand for a huge one, which a key or a merge would walk.
  if document.b.count("*") < 8
    check_validity(attempt { YAML.safe_load(source.call, **flags) })
    load_objects(source.call, flags)
  end
  tree = attempt { YAML.parse_stream(source.call) } or return
  scalars(tree).each { |text| check_same(true, text.valid_encoding?) }
  attempt { tree.yaml }
end

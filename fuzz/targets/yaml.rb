# The second string is the document. The options choose whether it comes from an IO, and what is made of it.

require "stringio"
require "yaml"

PERMITTED = [Symbol, Date, DateTime, Time, Set, Range, Regexp, Rational, Complex, Psych::Set, Psych::Omap].freeze

LINES = TracePoint.new(:line) { |event| reached((event.path.size * 509) + event.lineno) }
LINES.enable

def scalars(tree) = tree.grep(Psych::Nodes::Scalar).map(&:value)

def fuzz(_, document, options)
  source = -> { options.odd? ? StringIO.new(document) : document }
  flags = { aliases: options[1] == 1, symbolize_names: options[2] == 1, freeze: options[3] == 1 }
  # Aliases can make a small document stand for a huge one, which a key or a merge would walk.
  if document.b.count("*") < 8
    check_validity(attempt do
                     YAML.safe_load(source.call, permitted_classes: PERMITTED, **flags)
                   end)
  end
  tree = attempt { YAML.parse_stream(source.call) } or return
  scalars(tree).each { |text| check_same(true, text.valid_encoding?) }
  attempt { tree.yaml }
end

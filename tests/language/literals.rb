# The encoding of an interpolation, and which frozen literals are the same object at every run.
japanese, ascii, binary = "b".encode("Shift_JIS"), "a".encode("US-ASCII"), "b".b
empty, latin, number = "".encode("ISO-8859-1"), "é".encode("ISO-8859-1"), 1.5
def encodings(*texts) = puts(texts.map(&:encoding).join(" "))

encodings "#{japanese}", "#{ascii}", "#{empty}", "#{number}", "#{latin}", "#{japanese}" "a"
encodings "#{japanese}:", "#{japanese}:#{number}", "#{binary}:", "#{empty}:", "#{japanese}#{binary}", ":#{japanese}"
encodings "#{number}#{number}", "#{number}#{japanese}", "#{number}:#{japanese}", "#{nil}#{japanese}", "#{ascii}:"
encodings "#{japanese}é", "#{japanese}#{latin}", "#{ascii}#{latin}", :"#{japanese}a"
encodings eval('"' + '#{ascii}' * 600 + '#{japanese}:"')
encodings eval("# encoding: us-ascii\n" + '"a#{japanese}"')

def shared = [[1, 2].freeze, [].freeze, {}.freeze, { "a" => 1.5 }.freeze, %i[a b].freeze, [/a/, 1r, 2i].freeze, ([nil]).freeze]
def fresh = [["a"].freeze, [[1]].freeze, [1..2].freeze, { a: "b" }.freeze, [1]&.freeze, [self].freeze, [*1].freeze]
def sameness(first, second) = p(first.zip(second).map { |one, other| one.frozen? && one.equal?(other) })

sameness shared, shared
sameness fresh, fresh
sameness [[].freeze, {}.freeze, [1].freeze], [[].freeze, {}.freeze, [1].freeze]
p eval("# frozen_string_literal: true\nArray.new(2) { %w[a b].freeze }").then { _1.equal?(_2) }
p Array.instance_variables

def pair = [1, 2].freeze
before = pair
class Array
  def freeze = (self << 3; super)
end
p before, pair, pair, pair.equal?(pair)

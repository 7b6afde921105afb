# Ripper, on the translation from Prism that comes with Prism's Ruby half.
require "prism"

class Ripper < Prism::Translation::Ripper
  Version = "0.1.0".freeze # rubocop:disable Naming/ConstantName

  def self.lex(source, filename = "-", lineno = 1, **options) = Lexer.new(source, filename, lineno).lex(**options)

  def self.sexp(source, *place, **options) = super(new(source).source, *place, **options)
  def self.sexp_raw(source, *place, **options) = super(new(source).source, *place, **options)

  def self.tokenize(source, filename = "-", lineno = 1, **options)
    lex(source, filename, lineno, **options).map { _1[2] }
  end

  def initialize(source, filename = nil, lineno = nil)
    text = String.try_convert(source)
    unless text || source.respond_to?(:gets)
      raise TypeError, "wrong argument; expected String or IO, but got #{source.class}"
    end

    super(text || Enumerator.produce { source.gets }.take_while(&:itself).join, filename || "(ripper)", lineno || 1)
  end

  def encoding = result.source.encoding
  def end_seen? = !result.data_loc.nil?
end

require "ripper/lexer"
require "ripper/filter"

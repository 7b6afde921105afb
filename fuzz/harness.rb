# What the targets share.
#
# An input is a byte of options, a byte for the encoding of each of two strings, and the strings, with SEPARATOR
# between.

SEPARATOR = "\x1F".b
COMMON_ENCODINGS = %w[UTF-8 BINARY US-ASCII EUC-JP Windows-31J ISO-8859-1 UTF-16LE UTF-8].map { Encoding.find(it) }
ALL_ENCODINGS = Encoding.list

# A property does not hold. It is no StandardError, so that nothing rescues it.
class Fault < Exception; end

def run(input)
  return if input.bytesize < 3
  first, _, second = input.byteslice(3..).partition(SEPARATOR)
  fuzz(encoded(first, input.getbyte(1)), encoded(second, input.getbyte(2)), input.getbyte(0))
  nil
end

def encoded(text, choice)
  text.force_encoding(choice < 128 ? COMMON_ENCODINGS[choice % 8] : ALL_ENCODINGS[choice % ALL_ENCODINGS.size])
end

def seed(first, second = "", options = 0)
  [options, *[first, second].map { COMMON_ENCODINGS.index(it.encoding) }].pack("C*") + first.b + SEPARATOR + second.b
end

# The block's value, or nil if it refuses the input. A NameError is a slip in the parser, not a refusal.
def attempt
  yield
rescue NameError
  raise
rescue StandardError, NoMemoryError, SystemStackError
  nil
end

def check_same(expected, actual)
  raise Fault, "expected #{expected.inspect}, got #{actual.inspect}" unless expected == actual
end

# A string caches whether it is valid, and PCRE2 trusts that.
def check_validity(text)
  return unless String === text
  fresh = text.bytes.pack("C*").force_encoding(text.encoding) if text.bytesize < 1024
  check_same([fresh.valid_encoding?, fresh.ascii_only?], [text.valid_encoding?, text.ascii_only?]) if fresh
end

# builtin: true
# The methods of StringScanner that follow from its native ones.

class StringScanner
  class Error < StandardError; end

  Version = "3.1.6".freeze
  Id = "$Id$".freeze

  def self.must_C_version = self

  def concat(text)
    string << (String.try_convert(text) || raise(TypeError, "no implicit conversion of #{text.class} into String"))
    self
  end
  alias << concat

  def scan_full(pattern, advances, as_text)
    if as_text then advances ? scan(pattern) : check(pattern)
    else advances ? skip(pattern) : match?(pattern)
    end
  end

  def search_full(pattern, advances, as_text)
    if as_text then advances ? scan_until(pattern) : check_until(pattern)
    else advances ? skip_until(pattern) : exist?(pattern)
    end
  end

  def scan_integer(base: 10)
    raise ArgumentError, "Unsupported integer base: #{base.inspect}, expected 10 or 16" unless base == 10 || base == 16
    __scan_digits(base == 16)&.to_i(base)
  end

  def rest? = !eos?
  def captures = matched? ? Array.new(size - 1) { self[it + 1] } : nil
  def values_at(*keys) = matched? ? keys.map { self[it] } : nil
  def named_captures = __group_names.to_h { [it, self[it]] }

  def inspect
    return "#<#{self.class} fin>" if eos?
    bytes, at = string.b, pos
    before = at > 5 ? "...#{bytes[at - 5, 5]}" : bytes[0, at]
    after = rest_size > 5 ? "#{bytes[at, 5]}..." : bytes[at..]
    "#<#{self.class} #{at}/#{bytes.size} #{"#{before.dump} " if at > 0}@ #{after.dump}>"
  rescue ArgumentError
    "#<#{self.class} (uninitialized)>"
  end
end

ScanError = StringScanner::Error unless defined?(ScanError)

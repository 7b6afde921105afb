# The methods of Symbol that only hand its name to String's.

class Symbol
  def upcase(*options) = __to_s.__upcase(*options).__to_sym
  def downcase(*options) = __to_s.__downcase(*options).__to_sym
  def capitalize(*options) = __to_s.__capitalize(*options).__to_sym
  def swapcase(*options) = __to_s.__swapcase(*options).__to_sym

  def casecmp(other) = Symbol === other ? __to_s.__casecmp(other.__to_s) : nil
  def casecmp?(other) = Symbol === other ? __to_s.__casecmp?(other.__to_s) : nil

  def end_with?(*suffixes) = __to_s.__end_with?(*suffixes)
  def start_with?(*prefixes) = __to_s.__start_with?(*prefixes)

  def match?(pattern, index = 0) = __to_s.__match?(pattern, index)
  def match(*arguments, &) = __to_s.__match(*arguments, &)
  def =~(other) = __to_s.__send__(:=~, other)
end

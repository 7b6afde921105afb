# The environment, as something like a Hash.
class << ENV
  include Enumerable

  def [](name) = (value = __sys_getenv(name)) && __import(value)

  def []=(name, value)
    value.nil? ? __sys_setenv(name) : __sys_setenv(name, value)
    value
  end
  alias store []=

  def fetch(name, default = (missing = true))
    key = __as_string(name)
    warn("block supersedes default value argument", uplevel: 0) if defined?(yield) && !missing
    value = self[key] and return value
    return yield(name) if defined?(yield)
    raise KeyError.new(%(key not found: "#{key}"), receiver: self, key: name) if missing
    default
  end

  def delete(name)
    key = __as_string(name)
    value = self[key]
    __sys_setenv(key)
    value.nil? && defined?(yield) ? yield(name) : value
  end

  def to_a = __sys_environment.map { |name, value| [__import(name), __import(value)] }
  def to_hash = __to_a.to_h
  def to_h(&) = __to_hash.to_h(&)
  def keys = __to_a.map { it[0] }
  def values = __to_a.map { it[1] }
  def size = __sys_environment.size
  alias length size
  def empty? = __size == 0
  def invert = __to_hash.invert
  def except(*names) = __to_hash.except(*names.map { __as_string(it) })
  def values_at(*names) = names.map { self[it] }
  def key(value) = __to_hash.key(__as_string(value))
  def to_s = "ENV".encode(Encoding::US_ASCII)
  def inspect = __to_hash.inspect
  def rehash = nil
  def freeze = raise(TypeError, "ENV cannot be frozen")
  def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")

  def clone(freeze: nil)
    raise TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash" if !freeze || freeze == true
    raise ArgumentError, "unexpected value for freeze: #{freeze.class}"
  end

  def include?(name) = !!__sys_getenv(name)
  alias member? include?
  alias key? include?
  alias has_key? include?

  def value?(value) = (value = String.try_convert(value)) && __values.include?(value)
  alias has_value? value?

  def assoc(name)
    value = self[name = __as_string(name)]
    [name, value] if value
  end

  def rassoc(value)
    name = (value = String.try_convert(value)) && __key(value)
    [name, value] if name
  end

  def slice(*names)
    names.each_with_object({}) { |name, found| (value = self[name]) and found[name] = value }
  end

  def each_pair(&block)
    return __enumerator(:each_pair) { __size } unless block
    __to_hash.each_pair(&block)
    self
  end
  alias each each_pair

  def each_key(&block) = block ? __keys.each(&block) && self : __enumerator(:each_key) { __size }
  def each_value(&block) = block ? __values.each(&block) && self : __enumerator(:each_value) { __size }
  def reject(&block) = block ? __to_hash.reject(&block) : __enumerator(:reject) { __size }
  def select(&block) = block ? __to_hash.select(&block) : __enumerator(:select) { __size }
  alias filter select

  def reject!
    return __enumerator(:reject!) { __size } unless defined?(yield)
    self if __to_a.count { |name, value| yield(name, value) && !__sys_setenv(name) } > 0
  end

  def select! = defined?(yield) ? __reject! { |name, value| !yield(name, value) } : __enumerator(:select!) { __size }
  alias filter! select!
  def delete_if(&block) = block ? __reject!(&block) || self : __enumerator(:delete_if) { __size }
  def keep_if(&block) = block ? __select!(&block) || self : __enumerator(:keep_if) { __size }
  def clear = __delete_if { true }

  def shift
    pair = __to_a.first
    __sys_setenv(pair[0]) if pair
    pair
  end

  def update(*others)
    others.each do |other|
      __as_hash(other).each do |name, value|
        self[name] = defined?(yield) && (old = self[name]) ? yield(name, old, value) : value
      end
    end
    self
  end
  alias merge! update

  def replace(other)
    pairs = __as_hash(other).to_h { |name, value| [__as_string(name), __as_string(value)] }
    __update(pairs).__keep_if { |name, _| pairs.key?(name) }
  end

  primitive

  def as_hash(value) = Hash.try_convert(value) || raise(TypeError, "no implicit conversion of #{value.class} into Hash")
  def import(text) = __internalize(text).freeze
end

module Kernel
  # Gives text from the system the encoding that the program wants, where that is possible.
  primitive def internalize(text)
    internal = Encoding.default_internal
    internal ? text.encode(internal) : text
  rescue EncodingError
    text
  end
end

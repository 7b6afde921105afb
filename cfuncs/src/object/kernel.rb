# Kernel's methods that yield, and what compiled pattern matching and `for` call.

module Kernel
  def tap
    yield self
    self
  end

  def then
    return __enumerator(:then) { 1 } unless defined?(yield)
    yield self
  end
  alias yield_self then

  module_function def loop
    return __enumerator(:loop) { Float::INFINITY } unless defined?(yield)
    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end

  module_function def Pathname(path) = Pathname === path ? path : Pathname.new(path)
  private def gem(name, *requirements) = Gem::Locator.activate_named(name, requirements)

  primitive def explain_missing_library(name)
    error = Gem::Missing.new(name).error if defined?(Gem::Missing)
    raise error if error
  end

  scope module_function def iterator?
    __warn("iterator? is deprecated; use block_given? instead", uplevel: 0, category: :deprecated)
    __block_given_to_caller?
  end

  # A script could make the kernel write anywhere in the process.
  module_function def syscall(*) = __raise(NotImplementedError, "syscall() function is unimplemented on this machine")

  class << self
    primitive

    def packed_values(values) = values.__size == 1 ? values.__first : values

    def deconstructed_array(given)
      Array === given ? given : __raise(TypeError, "deconstruct must return Array")
    end

    def deconstructed_hash(given)
      Hash === given ? given : __raise(TypeError, "deconstruct_keys must return Hash")
    end

    def no_matching_pattern(subject, reason)
      __raise NoMatchingPatternError, subject.inspect unless reason
      kind, one, two, three = reason
      why =
        case kind
        when :guard then "guard clause does not return true"
        when :unequal then "#{one.inspect} === #{two.inspect} does not return true"
        when :no_deconstruct then "#{one.inspect} does not respond to #deconstruct"
        when :no_deconstruct_keys then "#{one.inspect} does not respond to #deconstruct_keys"
        when :length then "#{one.inspect} length mismatch (given #{two}, expected #{three})"
        when :too_short then "#{one.inspect} length mismatch (given #{two}, expected #{three}+)"
        when :not_found then "#{one.inspect} does not match to find pattern"
        when :not_empty then "#{one.inspect} is not empty"
        when :rest_not_empty then "rest of #{one.inspect} is not empty"
        when :no_key
          __raise NoMatchingPatternKeyError.new("#{subject.inspect}: key not found: #{two.inspect}", key: two, matchee: one)
        end
      __raise NoMatchingPatternError, "#{subject.inspect}: #{why}"
    end
  end
end

# The methods of Struct and Data that yield.
class Struct
  include Enumerable

  def self.include(*modules)
    __before_include(modules)
    super
  end

  def each
    return __enumerator(:each) { __size } unless defined?(yield)

    __size.__times { |index| yield __member_at(index) }
    self
  end

  def each_pair
    return __enumerator(:each_pair) { __size } unless defined?(yield)

    __members.__each_with_index { |name, index| yield [name, __member_at(index)] }
    self
  end

  def select
    return __enumerator(:select) { __size } unless defined?(yield)

    __member_values.__select { |value| yield value }
  end
  alias filter select

  def to_h(&block) = block ? __deconstruct_keys(nil).__to_h(&block) : __deconstruct_keys(nil)

  def values_at(*selectors)
    selectors.__flat_map do |selector|
      Range.__like?(selector) ? __member_values.__values_at(selector) : [__member_at(Integer.__word(selector))]
    end
  end
end

class Data
  def self.include(*modules)
    __before_include(modules)
    super
  end

  def to_h(&block) = block ? __deconstruct_keys(nil).__to_h(&block) : __deconstruct_keys(nil)
end

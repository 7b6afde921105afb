# Making a Set, walking through it and changing its members.
class Set
  include Enumerable

  def self.[](*members) = self <= SubclassCompatible ? new(members) : allocate.__merge(members)

  def initialize(items = nil)
    __check_unfrozen
    return self if nil.equal?(items)
    return merge(items) if SubclassCompatible === self && !defined?(yield)

    __each_of(items) { |item| add(defined?(yield) ? yield(item) : item) }
    self
  end

  def initialize_copy(other)
    __check_resting("cannot replace set during iteration")
    @__table = other.__table.__copy
    self
  end

  def each
    return __enumerator(:each) { __size } unless defined?(yield)

    table = @__table
    table.__each_position { |position| yield table.__key_at(position) }
    self
  end

  def size = @__table.__size
  alias length size

  def empty? = @__table.__empty?
  def to_a = @__table.__keys
  def join(separator = nil) = __to_a.__join(separator)

  def to_set(set_class = Set, *arguments, &block)
    return self if set_class == Set && instance_of?(Set) && arguments.__empty? && !block

    set_class.new(self, *arguments, &block)
  end

  def add?(member)
    size = __size
    self unless __add(member).__size == size
  end

  def delete(member)
    __check_unfrozen
    @__table.__remove(member, false)
    self
  end

  def delete?(member)
    __check_unfrozen
    self if @__table.__remove(member, false)
  end

  def clear
    __check_unfrozen
    @__table.__clear
    self
  end

  def merge(*collections, **nil)
    __check_resting("cannot add to set during iteration")
    collections.__each { |items| __each_of(items) { |item| __add(item) } }
    self
  end

  def subtract(items)
    __check_unfrozen
    __each_of(items) { |item| __delete?(item) }
    self
  end

  def replace(items)
    return __initialize_copy(items) if Set === items

    __check_resting("cannot replace set during iteration")
    __check_enumerable(items)
    __clear.__merge(items)
  end

  def reset
    __check_resting("reset during iteration")
    @__table.__rehash
    self
  end

  def compare_by_identity
    return self if __compare_by_identity?

    __check_resting("compare_by_identity during iteration")
    @__table.__compare_by_identity
    self
  end

  def compare_by_identity? = @__table.__compare_by_identity?

  def select!
    return __enumerator(:select!) { __size } unless defined?(yield)

    __check_unfrozen
    self if @__table.__retain { |member, _| yield member }
  end
  alias filter! select!

  def reject!
    return __enumerator(:reject!) { __size } unless defined?(yield)

    __select! { |member| yield(member) ? false : true }
  end

  def keep_if
    return __enumerator(:keep_if) { __size } unless defined?(yield)

    __select! { |member| yield member }
    self
  end

  def delete_if
    return __enumerator(:delete_if) { __size } unless defined?(yield)

    __reject! { |member| yield member }
    self
  end

  def map!
    return __enumerator(:map!) { __size } unless defined?(yield)

    __check_unfrozen
    mapped = __class.allocate
    __each { |member| mapped.__add(yield member) }
    __initialize_copy(mapped)
  end
  alias collect! map!

  def flatten = __class.allocate.__add_flattened(self, [])
  def flatten! = (__initialize_copy(__flatten) if __to_a.__any?(Set))

  # Calls nothing that a subclass has defined.
  primitive def restore(members) = members.__each { |member| __add(member) }

  primitive def table = @__table

  primitive def add_flattened(set, parents)
    raise ArgumentError, "tried to flatten recursive Set" if parents.__any? { |parent| parent.__equal?(set) }

    set.__each { |member| Set === member ? __add_flattened(member, [*parents, set]) : __add(member) }
    self
  end

  primitive def check_enumerable(items)
    raise ArgumentError, "value must be enumerable" unless items.respond_to?(:each_entry) || items.respond_to?(:each)
  end

  primitive def each_of(items)
    return items.__each { |item| yield item } if Array === items || Set === items

    __check_enumerable(items)
    items.respond_to?(:each_entry) ? items.each_entry { |item| yield item } : items.each { |item| yield item }
  end
end

module Enumerable
  def to_set(set_class = (missing = true; Set), *arguments, &block)
    unless missing
      Kernel.warn("passing arguments to Enumerable#to_set is deprecated", uplevel: 0, category: :deprecated)
    end
    set_class.new(self, *arguments, &block)
  end
end

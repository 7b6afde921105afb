# A subclass of Set changes its members only through its own `add`, `delete` and the like, which it may override. Set
# did so as a library, and only subclasses of Set::CoreSet do without.
class Set
  module SubclassCompatible
    def add?(member) = include?(member) ? nil : add(member)
    def delete?(member) = include?(member) ? delete(member) : nil

    def merge(*collections, **nil)
      __check_resting("cannot add to set during iteration")
      collections.__each { |items| __each_of(items) { |item| add(item) } }
      self
    end

    def subtract(items)
      __each_of(items) { |item| delete(item) }
      self
    end

    def replace(items)
      return super if items.instance_of?(__class)

      __check_enumerable(items)
      clear
      merge(items)
    end

    def |(other) = dup.merge(other)
    alias + |
    alias union |

    def -(other) = dup.subtract(other)
    alias difference -

    def &(other)
      common = __class.new
      small, large = Set === other && size < other.size ? [self, other] : [other, self]
      __each_of(small) { |item| common.add(item) if large.include?(item) }
      common
    end
    alias intersection &

    def ^(other)
      result = __class.new(other)
      each { |member| result.add(member) unless result.delete?(member) }
      result
    end

    def delete_if
      return __enumerator(:delete_if) { size } unless defined?(yield)

      unwanted = []
      each { |member| unwanted.__push(member) if yield member }
      unwanted.__each { |member| delete(member) }
      self
    end

    def keep_if
      return __enumerator(:keep_if) { size } unless defined?(yield)

      __delete_if { |member| !yield(member) }
    end

    def reject!(&)
      return __enumerator(:reject!) { size } unless defined?(yield)

      before = size
      delete_if(&)
      self unless size == before
    end

    def select!(&)
      return __enumerator(:select!) { size } unless defined?(yield)

      before = size
      keep_if(&)
      self unless size == before
    end
    alias filter! select!

    def map!
      return __enumerator(:map!) { size } unless defined?(yield)

      mapped = __class.new
      each { |member| mapped << yield(member) }
      replace(mapped)
    end
    alias collect! map!

    def flatten = __class.new.merge(Set.allocate.__add_flattened(self, []))

    def classify
      return __enumerator(:classify) { size } unless defined?(yield)

      classes = {}
      each { |member| (classes[yield member] ||= __class.new).add(member) }
      classes
    end
  end

  class << self
    private def inherited(subclass)
      subclass.include(SubclassCompatible) unless subclass <= CoreSet
      super
    end
  end
end

# Combining, comparing and dividing Sets.
class Set
  class CoreSet < Set
  end

  def |(other) = dup.__merge(other)
  alias + |
  alias union |

  def -(other) = dup.__subtract(other)
  alias difference -

  def &(other)
    common = __class.allocate
    small, large = Set === other && __size < other.__size ? [self, other] : [other, self]
    __each_of(small) { |item| common.__add(item) if large.__include?(item) }
    common
  end
  alias intersection &

  def ^(other)
    result = dup
    (Set === other ? other : Set.allocate.__merge(other)).__each { |item| result.__delete?(item) || result.__add(item) }
    result
  end

  def ==(other) = __equal?(other) || Set === other && @__table == other.__table
  alias eql? ==

  def subset?(other) = __size <= __only_set(other).__size && __within?(other)
  alias <= subset?

  def proper_subset?(other) = __size < __only_set(other).__size && __within?(other)
  alias < proper_subset?

  def superset?(other) = __only_set(other).__subset?(self)
  alias >= superset?

  def proper_superset?(other) = __only_set(other).__proper_subset?(self)
  alias > proper_superset?

  def <=>(other)
    return unless Set === other

    order = __size <=> other.__size
    order if order > 0 ? other.__within?(self) : __within?(other)
  end

  def intersect?(other)
    small, large = Set === other && __size < other.__size ? [self, other] : [other, self]
    __each_of(small) { |item| return true if large.__include?(item) }
    false
  end

  def disjoint?(other) = !__intersect?(other)

  def classify
    return __enumerator(:classify) { __size } unless defined?(yield)

    classes = {}
    __each { |member| (classes[yield member] ||= __class.allocate).__add(member) }
    classes
  end

  def divide(&relation)
    return __enumerator(:divide) { __size } unless relation

    Set.allocate.__merge(relation.arity == 2 ? __components(&relation) : __classify(&relation).__values)
  end

  # The subsets within which the block leads from any member to any other.
  primitive def components
    members = __to_a
    indices = Array.new(members.__size) { |index| index }
    onward = indices.__map { |from| indices.__select { |to| from != to && yield(members[from], members[to]) } }
    backward = indices.__map { [] }
    indices.__each { |from| onward[from].__each { |to| backward[to].__push(from) } }

    seen = []
    finished = indices.__flat_map { |start| __explore(start, onward, seen) }
    seen = []
    groups = finished.__reverse.__map { |start| __explore(start, backward, seen).__sort }.__reject(&:empty?)
    groups.__sort.__map { |group| __class.allocate.__merge(group.__pick_from(members)) }
  end

  # The nodes not yet seen that `start` leads to, each after those that it leads to. It uses up `edges`.
  primitive def explore(start, edges, seen)
    finished = []
    path = seen[start] ? [] : [start]
    while (node = path.__last)
      seen[node] = true
      following = edges[node].__pop
      following ? seen[following] || path.__push(following) : finished.__push(path.__pop)
    end
    finished
  end

  primitive def only_set(other) = Set === other ? other : raise(ArgumentError, "value must be a set")

  primitive def within?(other)
    __each { |member| return false unless other.__include?(member) }
    true
  end
end

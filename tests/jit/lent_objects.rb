# Objects that stay virtual across a call that is not inlined: here, of methods that have a loop.
def check(name, rounds = 900)
  results = Array.new(rounds) { |round| yield round }
  puts "#{name}: #{results.first(2).inspect} #{results.last(4).inspect} #{results.inspect.sum}"
end

class Point
  attr_accessor :x, :y

  def initialize(x, y) = (@x, @y = x, y)
  def inspect = "(#{x} #{y})"

  def walk(steps)
    steps -= 1 while steps > 0 && (@x += y)
    steps
  end
end

def sum(point, n)
  total, i = 0, 0
  total += point.x * point.y while (i += 1) < 3
  $kept = point if n > 896
  raise IOError if n == 895
  total
end

def read_only(n)
  point = Point.new(n, n > 890 ? 0.5 : 2)
  total = begin
    sum(point, n)
  rescue IOError
    :raised
  end
  point.x += 1
  [total, point.equal?($kept), $kept]
end
check("kept only late") { read_only(it) }

def written(n)
  point = Point.new(n, n > 896 ? 2**61 : 1)
  point.walk(n % 5)
  point.walk(1)
  [point.x, point.y]
end
check("written to") { written(it) }

def compare(one, other, n)
  i = 0
  one.x += other.y while (i += 1) < 3
  (n.even? ? one : Point.new(0, 0)).y += 1 if n > 850
  one.equal?(other)
end

def twice(n)
  one, other = Point.new(1, 2), Point.new(3, 4)
  [compare(one, other, n), compare(one, one, n), one.x, one.y, other.x]
end
check("two objects, and one twice") { twice(it) }

def change(list, options, n)
  i = -1
  list[0] += options[:step] while (i += 1) < 2
  list << n if n > 895
  options[:seen] = true if n > 897
  list.freeze if n == 899
  nil
end

def collections(n)
  list, options = [n, 1], { step: 2 }
  change(list, options, n)
  [list[0], list.size, list.frozen?, options.size]
end
check("an Array and a Hash") { collections(it) }

def link(point, other, n)
  i = 0
  point.y = other while (i += 1) < 2
  other.y = point if n > 897
  n > 895 ? point : nil
end

def linked(n)
  one, other = Point.new(1, nil), Point.new(2, nil)
  answer = link(one, other, n)
  [answer.equal?(one), one.y.equal?(other), other.y.equal?(one)]
end
check("stored in each other") { linked(it) }

def redefining(point, n)
  i = 0
  point.x += 1 while (i += 1) < 3
  Point.class_eval { def y = 7 } if n == 897
  point.y
end

def redefined(n) = (point = Point.new(n, 1); [redefining(point, n), point.x, point.y])
check("invalidated in the callee") { redefined(it) }

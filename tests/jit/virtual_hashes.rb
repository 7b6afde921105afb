# Hashes that compiled code never makes: keywords, options and patterns.
def check(name, rounds = 400)
  results = Array.new(rounds) { |round| yield round }
  puts "#{name}: #{results.first(2).inspect} #{results.last(3).inspect} #{results.inspect.sum}"
end

def named(a:, b: 2) = a * b
def gathered(a: 0, **rest) = [a, rest[:b], rest.fetch(:c, 9), rest.key?(:a), rest.size, rest.empty?]
def forwarded(**options) = named(**options, b: 3) + named(b: 5, **options)
def positional(options = {}) = options.fetch(:a) { :none }
check("keywords") { [gathered(a: it, b: 1), gathered, forwarded(a: it), positional(a: it), positional, send(:named, a: it)] }

def changed(options) = options[:extra] = 1
def kept_apart(**options) = options[:own] = 2
check("a callee's changes") { |n| given = { a: n }; kept_apart(**given); changed(given); given.size + given[:extra] }

def escapes(n)
  inner = { value: n > 396 ? 0.5 : n }
  outer = { first: inner, second: inner }
  inner[:back] = outer
  inner[:value] *= 2
  return outer[:first][:value] if n < 398

  [outer[:first].equal?(outer[:second]), inner[:back].equal?(outer), inner.keys, inner[:value]]
end
check("shared and circular") { escapes(it) }

def differing(n)
  chosen = n.even? ? { a: 1, b: 2 } : { b: 3, a: 4 }
  chosen[:c] = n if n % 3 == 0
  chosen["text"] = 1 if n > 397
  chosen
end
check("other keys on each path") { differing(it) }
check("more than fit") { |n| many = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8 }; many[:i] = n; many.values.sum }

Pair = Struct.new(:left, :right)
Money = Data.define(:cents, :unit)

def matched(value)
  case value
  in { cents: 0 } then :free
  in { left: Integer => left, missing: } then :never
  in { left:, right: nil, **nil } then [:lone, left]
  in Money[cents, unit] then [cents, unit]
  in [left, right] then [left, right, value[0], value[:right]]
  end
end

def record(n)
  return Money.new(n % 4, :yen) if n.even?

  pair = Pair.new(n, n % 3 == 0 ? nil : 1)
  pair.instance_variable_set(:@more, 1) if n == 397
  n == 399 ? pair.freeze : pair
end
check("patterns") { |n| matched(record(n)) }
check("to_h") { |n| Money.new(n, :yen).to_h[:cents] }
check("a short Array by a varying index") { |n| [[n, 3].max, [n * 0.5, 2.0].min, [1, nil, :c][n % 5 - 1]] }

def edited(list, n)
  list.unshift(n)
  first = list.shift + list.size
  list.clear if n.odd?
  [first, list.shift]
rescue FrozenError
  :frozen
end
check("the front of an Array") { |n| edited(n > 397 ? [1].freeze : [1, 2], n) }

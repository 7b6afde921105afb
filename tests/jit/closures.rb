# Lambdas and procs that compiled code keeps virtual, and each way in which one comes to be needed after all.
def check(name, rounds = 400)
  results = Array.new(rounds) { |round| yield round }
  puts "#{name}: #{results.first(2).inspect} #{results.last(3).inspect} #{results.inspect.sum}"
end

def counter(n)
  total = 0
  add = ->(step) { total += step }
  add.(n)
  add.call(n > 390 ? 0.5 : 1)
  total
end
check("a variable is shared") { counter(it) }

def apply(function, value) = function.call(value)
def passed(n) = apply(lambda { |value| value * n }, 3) + apply(proc { |value, other| other || value }, n)
check("passed to a method") { passed(it) }

def adder(n) = ->(value) { n += value }
check("outlives its frame") { |n| add = adder(n); add.(1); add.(2) }

def escapes_late(n)
  count = n
  bump = -> { count += 1 }
  bump.()
  $kept = bump if n > 395
  bump.()
  $kept.() if n > 395
  [count, bump.equal?($kept), bump.lambda?]
end
check("escapes late") { escapes_late(it) }

def escapes_sometimes(n)
  count = n
  bump = -> { count += 1 }
  list = [bump, bump]
  $kept = list if n % 3 == 0
  list[0].()
  $kept[1].()
  [count, list[0].equal?(list[1])]
end
check("escapes on one path") { escapes_sometimes(it) }

def binding_of(n)
  unused = n * 2
  function = -> { 1 }
  function.() + (n > 397 ? function.binding.local_variable_get(:unused) : 0)
end
check("a binding sees every local") { binding_of(it) }

def recursive(n)
  factorial = ->(k) { k < 2 ? 1 : k * factorial.(k - 1) }
  factorial.(n % 7 + (n > 396 ? 20 : 0))
end
check("calls itself") { recursive(it) }

def returns(n)
  inner = lambda { |k| return k + 1 if k.odd?; break -k if k % 4 == 0; k }
  outer = proc { |k| return :left if k % 5 == 0; k }
  [inner.(n), outer.(n)]
end
check("return and break") { returns(it) }

def in_loop(n)
  made, sum, i = [], 0, 0
  while i < 4
    function = ->(k) { k + i + sum }
    sum += function.(n)
    made << function if n > 394
    i += 1
  end
  [sum, made.map { it.(0) }]
end
check("made in a loop") { in_loop(it) }

def from_block(n)
  last = nil
  3.times { |i| own = i * n; last = -> { own += 1 } }
  [last.(), last.()]
end
check("stored in an outer frame") { from_block(it) }

def with_block(n)
  function = -> { yield n }
  [function.(), [1, 2].map(&->(k) { k + function.() })]
end
check("yields") { |n| with_block(n) { it + 1 } }

def wrong_count(n)
  function = ->(a, b = 2, *rest, key: 3) { [a, b, rest, key] }
  n > 397 ? function.() : function.(n, key: 4)
rescue ArgumentError => error
  error.message
end
check("arguments") { wrong_count(it) }

def raises(n)
  state = :before
  function = -> { state = :inside; raise IOError if n % 4 == 0; state = :after }
  begin
    function.()
  rescue IOError
    function = -> { state }
  end
  [state, n % 4 == 0 ? function.() : nil]
end
check("raises") { raises(it) }

# `break` and `return` from inlined blocks, through `ensure` clauses that do all sorts of things.
def check(name, rounds = 400)
  results = Array.new(rounds) { |round| $log = []; [(yield round rescue $!.class), $log] }
  puts "#{name}: #{results.first(2).inspect} #{results.last(4).inspect} #{results.inspect.sum}"
end

def around(name)
  $log << name
  yield
rescue IOError
  $log << :rescued
ensure
  $log << [name, $!.class]
end

def nested(n)
  found = around(:a) do
    around(:b) do
      return [n, :returned] if n % 3 == 0
      break if n % 3 == 1
      raise IOError if n > 390
    end
    break [n, :broke] if n.even?
  end
  [found, :ended]
end
check("two levels") { nested(it) }

def surprising(n)
  yield
ensure
  $log << (n > 395 ? n * 2**62 : n)
  raise KeyError if n == 398
  return :replaced if n == 397
end

def returns_through(n) = (surprising(n) { around(:x) { return [n] } }; :went_on)
def breaks_through(n) = [around(:y) { surprising(n) { break [n] } }]
check("an exit in the middle of a return") { returns_through(it) }
check("an exit in the middle of a break") { breaks_through(it) }

def looping(n)
  yield
ensure
  i = 0
  $log << i while (i += 1) < n % 4
  [1, 2, 3].each { |k| break if k > n % 3; $log << -k }
end
check("loops in the clause") { |n| looping(n) { break n * 0.5 if n.odd?; n } }

def retrying(n)
  3.times do |i|
    begin
      yield i
    ensure
      $log << i
      next if i < n % 4
    end
  end
end
check("a clause that drops the jump") { |n| retrying(n) { |i| break i } }

def jumping_out(n)
  i = 0
  while (i += 1) < 4
    begin
      yield i
    ensure
      break if n % 3 == i
    end
  end
  :dropped
end
check("a clause that leaves a loop") { |n| jumping_out(n) { |i| break i } }

def own_clause(n)
  [1, 2].each do |k|
    return k if n.odd?
    break if n % 4 == 0
  ensure
    $log << k
  end
ensure
  $log << :last
end
check("the block's and the method's own") { own_clause(it) }

LOCK = Mutex.new
def locked(n) = LOCK.synchronize { return -> { n } if n.even?; nil }
check("a closure as the value") { [locked(it)&.call, LOCK.locked?] }

def in_lambda(n) = -> { around(:z) { return n if n.odd? }; :even }.call
check("from a lambda") { in_lambda(it) }

def in_handler(n)
  around(:outer) do
    raise KeyError
  rescue KeyError
    around(:inner) { return $!.class if n.odd? }
    break $!.class
  end
end
check("from a rescue clause") { [in_handler(it), $!] }

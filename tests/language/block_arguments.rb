# When a lone Array is spread over a block's parameters, cold and hot.
def give(value) = yield(value)
def give_with(value, options) = yield(value, **options)
def give_splat(values, options) = yield(*values, **options)

["a", "a,", "a = 0", "*a", "a = 0, *b", "a = 0, b = 0", "a = 0, b", "*a, b", "a, *b", "a = 0, b = 0, *c", "a, k: 0",
 "a, **k", "a = 0, k: 0", "*a, k: 0", "a, b, k: 0", "a = 0, *b, k: 0", "a = 0, b = 0, **k", "a, *b, **nil",
 "a, &b", "(a, b)", "(a, b), k: 0"].each do |parameters|
  block = eval("proc { |#{parameters}| [#{parameters.scan(/\b[abck]\b/).join(", ")}] }")
  results = Array.new(60) do
    [give([1, 2], &block), give_with([1, 2], {}, &block), give_splat([[1, 2]], {}, &block), block.call([1, 2], **{})]
  end
  puts "|#{parameters}| #{results.uniq.inspect}"
end

def needs(k:, j: 0) = [k, j]
def needs_two(a, k:, j:) = [a, k, j]
[-> { needs(1, k: 2) }, -> { needs(1) }, -> { needs(1, j: 1) }, -> { needs(1, **{ k: 2 }) }, -> { needs_two(k: 1) },
 -> { needs_two(k: 1, j: 2) }, -> { needs_two(1, 2, 3) }, -> { needs_two(1, 2, k: 1, j: 1, x: 1) }].each do |call|
  call.call
rescue ArgumentError => error
  puts error.message
end

# An empty ** at the end of an Array adds nothing.
def argv(name, **options) = [name, **options]
empty = {}
p argv(:run), argv(:run, fast: true), [**{}], [1, **empty], [**empty, **empty], [a: 1, **empty], [empty], [**nil]

# A block that refuses its arguments is the first line of the backtrace.
strict = ->(a, b) { [a, b] }
keyed = proc { |k:| k }
[-> { strict.call(1) }, -> { [1].each(&strict) }, -> { keyed.call }].each do |call|
  call.call
rescue ArgumentError => error
  p error.backtrace.first(2)
end
spread = ->(a,
            b) { [a, b] }
p spread.source_location

apply = ->(a, b, &finish) { finish ? finish.call(a + b) : :no_block }
p apply.curry[1].call(2) { _1 * 10 }, apply.curry.call(1) { :early }.call(2), apply.curry.call(1, 2) { -_1 }
p proc { |a, b, &finish| finish&.call(a, b) }.curry[1].call(2) { _1 - _2 }

# Blocks and methods that get more or fewer values than they have parameters.
def give(*values) = yield(*values)
def give_none = yield
def give_one(value) = yield(value)
def give_three(value) = yield(value, 2, 3)

Pair = Struct.new(:to_ary)
blocks = [proc { |a| [a] }, proc { |a,| [a] }, proc { |a, b| [a, b] }, proc { |*r| r }, proc { |a, *r| [a, r] },
          proc { |a, b, c, *r| [a, b, c, r] }, proc { |a, b, c, d| [a, b, c, d] }, proc { |a, _, _, d, *r| [a, d, r] },
          proc { |a, b, **nil| [a, b] }, proc { |(a, b), c| [a, b, c] }, ->(a, *r) { [a, r] }, ->(a, b) { [a, b] }]
values = [1, [], [1], [1, 2], [1, 2, 3, 4, 5], Pair.new([7, 8]), { a: 1 }]
blocks.each do |block|
  calls = values.map { |value| -> { give_one(value, &block) } }
  calls.push(-> { give_none(&block) }, -> { give_three([1], &block) }, -> { give([1, 2], &block) },
             -> { block.call([1, 2], **{}) }, -> { block.call(1, 2, 3, 4, 5) })
  results = calls.map do |call|
    call.call
  rescue ArgumentError
    :count
  end
  puts results.inspect.delete(" ")
end

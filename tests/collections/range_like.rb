# An object with `begin`, `end` and `exclude_end?` stands for a Range.
Span = Struct.new(:begin, :end) { def exclude_end? = false }
span = Span.new(1, 2)
list = [1, 2, 3, 4]
p list[span], list.values_at(span, 0), list.dup.fill(0, span), list.dup.slice!(span)
list[span] = :x
p list, Struct.new(:a, :b, :c).new(1, 2, 3).values_at(span)
p 255[span], 5.clamp(span), Random.new(1).rand(Span.new(1, 20)), Random.new(1).random_number(Span.new(1.0, 2.0))
begin
  list.values_at((1..2).step(1))
rescue TypeError => error
  puts error.message
end

letters = %w[a b].each
p letters, letters.size, letters.next, letters.peek, letters.next
begin
  letters.next
rescue StopIteration => stop
  p stop.message, stop.result
end
p letters.rewind.next, letters.with_index(1).to_a, letters.with_object(0).to_a

fibonacci = Enumerator.new { |out| a, b = 0, 1; loop { out << a; a, b = b, a + b } }
p fibonacci.take(8), fibonacci.lazy.select(&:even?).map { it * 10 }.first(4)
p (1..).lazy.flat_map { [it, -it] }.drop(1).zip(7..).take(3).to_a
p (1..3).lazy.map { it }.take(2), (1..9).lazy.filter_map { it * it if it.odd? }.with_index.eager.to_a
p (1..).lazy.each_slice(2).map(&:sum).take_while { it < 12 }.force

mapper = [1, 2].map
mapper.next
mapper.feed :one
mapper.next
mapper.feed :two
p loop { mapper.next }

p Enumerator.produce(1) { it * 3 }.take(4), ([1].each + [2, 3]).to_a, [1].chain([2]).size
p Enumerator.product([1, 2], %i[a b]).to_a
p 1.step(10, 4), 1.step(10, 4).last, (1.0..2.0).step(0.5).to_a, ((1..10) % 3).size

# Enumerators that compiled code inlines must still call whatever their method has become.
def chains(n, list)
  [n.times.map { it * 2 }, list.each_with_index.map { |item, index| item + index }, 1.upto(n).sum,
   list.map.with_index(n) { |item, index| item * index }, list.each_slice(2).map(&:size)]
end

def escaping(n) = (walk = n.times; [walk.select { |at| $seen = walk if at == 4; at.odd? }, $seen&.size])

p Array.new(400) { chains(3, [1, 2, 3]) }.uniq
p Array.new(400) { escaping(it == 399 ? 6 : 3) }.uniq
p chains(0, []), chains(2, 4..6)

class Integer
  def times = block_given? ? yield(self, :more) : enum_for(:times)
end
p chains(3, [1])

class Enumerator
  def each = yield(7, 1)
end
p 3.upto(4).map { it }, [1].each_with_index.to_a

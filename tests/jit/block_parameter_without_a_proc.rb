# Calling or testing a block parameter needs no Proc, and still means what it would with one.
def apply(value, &block) = block ? block.call(value) : :none
def maybe(&block) = block&.call(1, 2)
def bare(&block) = block.call
def replaced(&block) = (block = ->(n) { n * 3 }; block.call(2))
def nested(&block) = [1, 2].map { |n| block.call(n, scale: 2) }
def twice(&block) = [block.call(1), block.equal?(block), block.call(2)]
def half(n) = n / 0

class Vault
  def open_all(others) = others.map(&:secret)
  protected def secret = 1
end

total = 0
300.times do |i|
  total += apply(i) { it + 1 } + maybe { |a, b| a + b } + replaced {} + nested { |n, scale:| n * scale }.sum
  total += apply(i) { break 5 } + twice { it }.size + apply(i, &:succ)
end
p total, apply(1), maybe, twice { it * 2 }, apply([1, 2]) { |a, b| [b, a] }
[-> { bare }, -> { maybe(&->(a) { a }) }, -> { half(1) }, -> { Vault.new.open_all([Vault.new]) }].each do |attempt|
  attempt.call
rescue => e
  puts "#{e.class}: #{e.message}"
end
p :map.to_proc.call([1, 2]) { it + 1 }

$VERBOSE = nil
class Proc
  def call(*) = :redefined
end
p apply(1) { it }

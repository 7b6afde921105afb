# A seed gives the same numbers as in CRuby.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

[0, 42, 2**32 + 5, -2**100].each do |seed|
  random = Random.new(seed)
  show { [random.rand, random.rand(6), random.rand(2**40), random.rand(2**100), random.rand(2.5), random.bytes(5)] }
  show { [random.rand(1..6), random.rand(-5...5), random.rand(1.0..2.0), random.rand(1.0...2.0)] }
  show { [1, 2, 3, 7, 12].map { (1..30).to_a.sample(it, random:) } }
  show { [(1..10).to_a.shuffle(random:), %i[a b c].sample(random:), random.dup == random] }
end

srand(7)
show { [rand, rand(10), rand(-10), rand(3..4), Random.rand(5), [1, 2, 3].shuffle, srand] }
show { Random.new(1).rand(0) }
show { Random.new(1).rand(2..1) }

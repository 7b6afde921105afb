# Ranges of numbers, strings and other objects.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

show { [(1..4).to_a, (1...4).size, (1..).first(2), (1..9).last(2), (1..100).sum, (1..3).reverse_each.to_a, ("a".."e").to_a] }
show { [(1..10).step(3).to_a, (1.0..2.0).step(0.5).to_a, (10..1).step(-4).to_a, ("a".."e").step(2).to_a, ((1..7) % 3).to_a] }
show { [(1..5) === 2.5, ("a".."z").cover?("bb"), ("a".."z").include?("bb"), (1..5).cover?(2...6), (1...5).overlap?(5..6)] }
show { [(1...5).minmax, (5..1).min, (1.0..2.5).max, (..3).max, (1..).count, (:a..:c).to_a, (1..3) == (1..3.0)] }
show { [(1..100).bsearch { it * it > 50 }, (1..).bsearch { 1000 <=> it }, (0.0..9.0).bsearch { it >= 2.5 }] }
show { [1..2, 1...nil, nil..nil, ("a".."b").to_s, { (1..2) => 3 }[1..2], (1..2).dup.frozen?] }
show { (1.5..3).each {} }
show { (1..).to_a }
show { (1.0...2.5).max }
show { (1..3).step(0) {} }
show { Range.new(1, "a") }

# `min(n)`, `max_by(n)` and their kin, with the ties that CRuby gives.
random = Random.new(5)
[1, 2, 5, 9, 40, 200].product([1, 2, 3, 10]).each do |size, count|
  pairs = Array.new(size) { |index| [random.rand(6), index] }
  results = [pairs.min_by(count, &:first), pairs.max_by(count, &:first), pairs.max(count) { |a, b| a[0] <=> b[0] },
             pairs.each.min(count)]
  puts results.map { |best| best.map(&:last).join(",") }.join(" ")
end

# Cases that stay in machine words, beside their neighbours that do not.
random = Random.new(7)
p Array.new(700) { random.rand(10) }.sum, [1, 2, 2**32, 2**32 + 1, 2**62].map { random.rand(it) }
p [1..6, 1...2, -5..-5, -(2**62)..(2**62 - 1), 0..2**32].map { random.rand(it) }, (1..9).to_a.shuffle(random:)
p rand(3...3), rand(3..2)

p([15, 25, -25, 149, 0, 2**62 - 1, -(2**62)].map do |number|
  [number.round(-1), number.round(-1, half: :even), number.floor(-2), number.ceil(-2),
   number.truncate(-18), number.round(-18)]
end)
p [255, -256, 2**62 - 1].map { [it.to_s(2).size, it.to_s(8), it.to_s(32)] }
p "123456789012/7".to_r, "0.1234567890123".to_r

p Array.new(10, 0.1).sum, [1e100, 1.0, -1e100, 1.0, 3.5].sum(2)
p ([-0.0] * 5).sum, ([Float::INFINITY] * 5).sum, [1.5, 2, 0.5, 1.0, 1r].sum
p [1.0, 2, 3].index(1), [1, 2, 3.0].index(3), [1, 2].include?(3)
p [Float::NAN, 0.0].count(-0.0), [:a, nil].count(1), [2, 3.5].inject(:*)
floats = [0.3, 3.14159, -2.5, 1e-9, 100.25]
p floats.map { [it.rationalize, it.rationalize(0.01), it.rationalize(3), it.to_r.rationalize(1 / 4r)] }
p ["b", "a\0", "a", "abcdefgh1", "abcdefgh", "", "é", "abcdefgh0"].sort

time = Time.utc(2024, 3, 5, 1, 2, 3.5r)
p [0.1, -0.7, 1 / 3r, 0.5, 1e-12].map { [(time + it).subsec, (time - it).to_i, (time + it + it).nsec] }
p Time.at(-1.25).then { [it.to_i, it.nsec] }, Time.at(1 / 3r, 1 / 3r).subsec, Time.at(1.5, 700, :millisecond).to_r
zones = %w[+09 -0930 +09:30 +093015 -09:30:15 +09:3015 +0930:15 +9 +09:60 +24:00 +0a:00 09:00 +]
p(zones.map do |zone|
  time.getlocal(zone).utc_offset
rescue ArgumentError => e
  e.message[0, 10]
end)

# A compensated sum that overflows, and the sign of a zero one.
lists = [[], [-0.0], [1e308, 1e308], [1e308, 1e308, -1e308, 1.0, 2.0], [Float::INFINITY, 1.0], [-0.0] * 6]
lists.each { |list| p [list.sum, list.sum(-0.0), list.sum(-0.0) { it }, list.each.sum(-0.0)] }

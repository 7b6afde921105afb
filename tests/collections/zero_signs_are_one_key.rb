# 0.0 and -0.0 are the same key in a Hash, a Set, uniq and tally.
p({ 0.0 => :found }[-0.0], [0.0, -0.0].uniq, Set[0.0, -0.0].size, [0.0] - [-0.0], 0.0.hash == -0.0.hash, 0.0.eql?(-0.0))
p [0.04, -0.04, 0.01].map { it.round(1) }.tally
p({ [0.0, 1.0] => :found }[[0.0 * -1, 1.0]])

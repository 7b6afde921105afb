# A /o regexp is built once, even when two threads reach it together or its first try fails.
build = ->(n) { /#{sleep 0.02; n}/o }
p [1, 2].map { |n| Thread.new { build.call(n) } }.map(&:value).uniq.size
fragile = ->(n) { /#{Integer(n)}/o }
p((fragile.call("x") rescue $!.class), Thread.new { fragile.call("3") }.value, fragile.call("4"))
nested = ->(n) { /#{n > 0 ? nested.call(n - 1).source : ""}#{n}/o }
p nested.call(2), nested.call(5)

# Each thread has its own flip-flops.
between = proc { |n| true if (n == 3)..(n == 5) }
p between.call(3), Thread.new { between.call(4) }.value, between.call(4)

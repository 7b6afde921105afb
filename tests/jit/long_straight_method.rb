# The compiler forgets old facts in long code. It must not forget an operand's type in the middle of an operation.
SIZE = 1650

# The occasional store keeps the time to compile short.
steps = Array.new(SIZE) { "sum += scale * list[#{it}]#{'; list[0] = 0.0' if it % 10 == 0}\n" }
eval "def total(scale, list)\n sum = 0.0\n#{steps.join} sum\nend"

6.times { |scale| p total(scale, Array.new(SIZE) { it * 0.5 }) }

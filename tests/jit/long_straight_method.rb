# The compiler forgets old facts in long code. It must not forget an operand's type in the middle of an operation.
SIZE = 1650
eval "def total(scale, list)\n sum = 0.0\n#{Array.new(SIZE) { "sum += scale * list[#{it}]\n" }.join} sum\nend"

6.times { |scale| p total(scale, Array.new(SIZE) { it * 0.5 }) }

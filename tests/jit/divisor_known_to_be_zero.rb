# The compiler's range analysis must survive a divisor that can only be zero.
def outcomes
  Array.new(8) do |number|
    yield number
  rescue ZeroDivisionError => error
    error.message
  end.uniq
end

p outcomes { it / 0 }
p outcomes { it % 0 }
p outcomes { it / (it & 0) }
p outcomes { it > 5 ? 7 / (it & 1) : it / -1 }

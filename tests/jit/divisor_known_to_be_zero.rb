# The compiler's range analysis must survive a divisor that can only be zero.
def outcomes
  Array.new(400) do |number|
    yield number % 8
  rescue ZeroDivisionError => error
    error.message
  end.uniq
end

p outcomes { it / 0 }
p outcomes { it % 0 }
p outcomes { it / (it & 0) }
p outcomes { it > 5 ? 7 / (it & 1) : it / -1 }

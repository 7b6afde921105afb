# Float arithmetic, rounding and the Math module.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

[0.5, 1.5, 2.5, -2.5, 2.675, 0.29, 1.005, 12345.6789, -0.001, 1e20, 5.015, 1.0e-15].each do |number|
  show { [-2, 0, 1, 2, 3, 16].map { [number.round(it), number.floor(it), number.ceil(it), number.truncate(it)] } }
  show { %i[up down even].map { [number.round(half: it), number.round(2, half: it)] } }
  show { [number.divmod(0.3), number % -2, number.to_r, number.rationalize, number.rationalize(0.01)] }
end

show { [1.0 / 0, 0.0 / 0, -0.0, 1e100.to_i, 1.0.next_float, 2.0**-1, 1.5 <=> Float::NAN, Float::MAX, Float("1e3")] }
show { [Math.sqrt(2), Math.log(8, 2), Math.log2(2**2000), Math.hypot(3, 4), Math.gamma(5), Math.frexp(8.0), Math.cbrt(27)] }
show { [1.0.step(2.0, 0.25).to_a, 1.step(10, 4).to_a, 10.step(1, -4).size, 1.step(by: 2).first(2)] }
show { [].tap { |seen| 0.0.step(1.0, 0.1) { seen << it } } }
show { 1.0 % 0 }
show { Float::NAN.to_i }
show { Float::INFINITY.round }
show { 1.5.round(half: :sideways) }
show { Math.sqrt(-1) }
show { Math.sin("1") }
show { Float("1e") }

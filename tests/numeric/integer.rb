# Integer arithmetic on both sides of the edge of a word.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

edges = [0, 1, -1, 7, -7, 2**62 - 1, -2**62, 2**62, 2**64 + 1, -2**70]
%i[+ - * / % divmod remainder fdiv & | ^ <=> gcd lcm ceildiv].each do |operator|
  edges.each { |left| show { (edges - [0]).map { |right| left.send(operator, right) } } }
end
edges.each do |number|
  show { [-number, ~number, number.abs, number.succ, number.pred, number.bit_length, number.size, number.to_s(36)] }
  show { [0, 1, 61, 62, 63, 64, -1, -65].map { [number << it, number >> it, number[it]] } }
  show { [number[1, 3], number[60..66], number[2...], number.round(-1), number.floor(-2), number.ceil(-2)] }
end

show { [2**10, 2**-2, 0**0, (-1)**(2**70), 2**0.5, (-8)**0.5, 3.pow(100, 7), 3.pow(2**70, -11), Integer.sqrt(10**40)] }
show { [25.round(-1, half: :even), 25.round(-1, half: :down), -25.round(-1), 1234.digits, (10**20).digits(1000)] }
show { [65.chr, 200.chr, 0x3042.chr("UTF-8"), 2**53 + 1 == 2.0**53, 2**53 + 1 > 2.0**53, 1.eql?(1.0)] }
show { [3.times.to_a, 1.upto(3).size, 3.downto(1).to_a, 5.clamp(1, 3), 5.clamp(..9), 5.between?(1, 9)] }
show { [Integer("0x1f"), Integer("z", 36), Integer(2.9), Integer("?", exception: false)] }
show { 1 / 0 }
show { 1 + nil }
show { 1 < "a" }
show { 1 & 1.5 }
show { 2**(2**70) }
show { 1 << 2**70 }
show { 256.chr }
show { Integer("1_") }
show { Integer.sqrt(-1) }

# Arithmetic that outgrows a fixnum and is masked back to a word, with each way in which a guess can then fail.
MASK = (2**64) - 1

def fnv(text) = text.each_byte.inject(0xcbf29ce484222325) { |hash, byte| ((hash ^ byte) * 0x100000001b3) & MASK }

def split_mix(state)
  mixed = (state + 0x9e3779b97f4a7c15) & MASK
  mixed = ((mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9) & MASK
  mixed = ((mixed ^ (mixed >> 27)) * 0x94d049bb133111eb) % (2**64)
  mixed ^ (mixed >> 31)
end

def rotate(word, count) = ((word << count) | (word >> (64 - count))) & ((1 << 64) - 1)
def murmur(word) = (((word * 0x85ebca6b) & 0xffffffff) * 0xc2b2ae35) & 0xffffffff
def lehmer(state) = ((state * 6_364_136_223) + 11) % 1_000_000_007
def signed(word) = word >= 2**63 ? word - (2**64) : word
def lowest_bit(word) = word & -word
def cleared(word, bits) = word & ~bits
def shifted_sum(left, right) = (left + right) >> 3
def quotient(word, divisor) = (word & MASK) / divisor

def xorshift(state, rounds)
  rounds.times do
    state ^= (state << 13) & MASK
    state ^= state >> 7
    state ^= (state << 17) & MASK
  end
  state
end

# The product is alive at an exit, and is then needed whole.
def interrupted(word, divisor)
  product = word * 0x9e3779b97f4a7c15
  @last = 100 / divisor
  [product & 0xff, (product if divisor.negative?)]
end

def same_object(word)
  product = word * word
  pair = [product, product]
  pair[0].equal?(pair[1]) && product.equal?(pair[0])
end

def growing(rounds)
  number = 3
  rounds.times { number = (number * number) + 1 }
  number.bit_length
end

def all(word, other)
  [split_mix(word), rotate(word, (other % 62) + 1), murmur(word), lehmer(word), signed(word), lowest_bit(word),
   cleared(word, other), shifted_sum(word >> 1, other), quotient(word, other), xorshift(word, 3), same_object(word),
   interrupted(word, other)]
end

digest = 0
400.times do |round|
  results = all((round * 0x9e3779b97f4a7c15) & MASK, round + 1)
  digest = fnv("#{digest}#{results[round % results.size]}#{growing(6)}")
end
p digest
[0, 1, -1, MASK, 2**62, -(2**62) - 1, 2**64, -(2**64), 3**90].each do |word|
  [5, -5, MASK].each { |other| p all(word, other) }
end
p rotate(MASK - 1, 0), rotate(MASK - 1, 64), rotate(5, -1), growing(14)
[[1.5, 1], [1, 0], [nil, 1]].each do |word, divisor|
  quotient(word, divisor)
rescue StandardError => e
  p e.class
end

class Integer
  def >>(_other) = 1
end
p split_mix(MASK)

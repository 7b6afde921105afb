# Counts primes in plain Ruby. Add --jit-stats before the file name to see what the JIT did.
class Sieve
  include Enumerable

  def initialize(limit)
    @is_prime = Array.new(limit + 1) { |number| number >= 2 }
    2.upto(Integer.sqrt(limit)) do |factor|
      (factor * factor).step(limit, factor) { |multiple| @is_prime[multiple] = false } if @is_prime[factor]
    end
  end

  def each = @is_prime.each_with_index { |is_prime, number| yield number if is_prime }
end

primes = Sieve.new(10_000_000)
puts "Hello from Lazuli #{Lazuli::VERSION}: #{primes.count} primes below ten million, from #{primes.first(5).join(", ")} on."

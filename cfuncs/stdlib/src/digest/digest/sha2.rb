require "digest"

# SHA256, SHA384 or SHA512, chosen by its length in bits.
class Digest::SHA2 < Digest::Class
  def initialize(bits = 256)
    raise ArgumentError, "unsupported bit length: #{bits.inspect}" unless [256, 384, 512].include?(bits)
    @bits, @inner = bits, Digest.const_get(:"SHA#{bits}").new
  end

  def update(text) = tap { @inner << text }
  alias << update
  def reset = tap { @inner.reset }
  def block_length = @inner.block_length
  def digest_length = @inner.digest_length
  def inspect = "#<#{self.class}:#{@bits} #{hexdigest}>"

  private

  def finish = @inner.digest!
  def initialize_copy(_) = @inner = @inner.dup
end

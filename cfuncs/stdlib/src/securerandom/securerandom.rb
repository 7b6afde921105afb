# Random values from the operating system.
require "random/formatter"

module SecureRandom
  VERSION = "0.4.1"
  extend Random::Formatter

  def self.gen_random(count) = Random.urandom(count)
  def self.bytes(count) = gen_random(count)
end

# The Bubble Babble encoding, which spells bytes as words that can be said aloud.

require "digest"

module Digest
  def self.bubblebabble(text)
    bytes = (String.try_convert(text) or raise TypeError, "no implicit conversion of #{text.class} into String").bytes
    vowels, consonants, seed, words = "aeiouy", "bcdfghklmnprstvzx", 1, "x".b
    (bytes << nil).each_slice(2) do |first, second|
      next words << vowels[seed % 6] << "x" << vowels[seed / 6] unless first
      words << vowels[((first >> 6) + seed) % 6] << consonants[first >> 2 & 15] << vowels[((first & 3) + seed / 6) % 6]
      next unless second
      words << consonants[second >> 4] << "-" << consonants[second & 15]
      seed = (seed * 5 + first * 7 + second) % 36
    end
    words << "x"
  end

  def Class.bubblebabble(*args) = Digest.bubblebabble(digest(*args))

  module Instance
    def bubblebabble = Digest.bubblebabble(digest)
  end
end

# Splits and quotes words as the Bourne shell does.
module Shellwords
  VERSION = "0.2.2".freeze

  # Blanks, plain text, text in either kind of quotes, an escaped character, or something that is out of place.
  PIECE = /\s+|[^\s\0\\'"]+|'[^\0']*'|"(?:[^\0"\\]++|\\[^\0])*+"|\\[^\0]?|./m
  private_constant :PIECE

  module_function

  def shellsplit(line)
    words = []
    is_in_word = false
    line.scan(PIECE) do |piece|
      next is_in_word = false if piece.match?(/\A\s/)

      if ["'", '"', "\0"].include?(piece)
        at = Regexp.last_match.begin(0)
        fault = piece == "\0" ? "Nul character" : "Unmatched quote"
        raise ArgumentError, "#{fault} at #{at}: #{"..." if at > 0}#{piece}"
      end
      words << line[0, 0] unless is_in_word
      is_in_word = true
      words.last << case piece[0]
                    when "'" then piece[1..-2]
                    when '"' then piece[1..-2].gsub(/\\([$`"\\\n])/, "\\1")
                    else piece.sub(/\A\\(?=.)/, "")
                    end
    end
    words
  end

  def shellescape(word)
    word = word.to_s
    raise ArgumentError, "NUL character" if word.include?("\0")
    return +"''" if word.empty?

    # A backslash would remove a line break, so that one goes in quotes.
    word.gsub(%r{[^A-Za-z0-9_.,:+/@-]}) { |character| character == "\n" ? "'\n'" : "\\#{character}" }
  end

  def shelljoin(words) = words.map { |word| Shellwords.shellescape(word) }.join(" ")

  alias shellwords shellsplit
  module_function :shellwords

  class << self
    alias split shellsplit
    alias escape shellescape
    alias join shelljoin
  end
end

class String
  def shellsplit = Shellwords.split(self)
  def shellescape = Shellwords.escape(self)
end

class Array
  def shelljoin = Shellwords.join(self)
end

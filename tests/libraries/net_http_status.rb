# Each HTTP status has its reason phrase.

require "net/http/status"

Net::HTTP::STATUS_CODES.each { |code, phrase| puts "#{code} #{phrase}" }

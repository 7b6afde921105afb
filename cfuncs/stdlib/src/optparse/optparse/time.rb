require_relative "../optparse"
require "time"

OptionParser.accept(Time) do |text|
  text && Time.parse(text)
rescue ArgumentError
  raise OptionParser::InvalidArgument, text
end

require_relative "../optparse"
require "date"

[Date, DateTime].each do |type|
  OptionParser.accept(type) do |text|
    text && type.parse(text)
  rescue ArgumentError
    raise OptionParser::InvalidArgument, text
  end
end

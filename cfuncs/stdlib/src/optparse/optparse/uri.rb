require_relative "../optparse"
require "uri"

OptionParser.accept(URI) { |text| text && URI.parse(text) }

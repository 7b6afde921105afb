require_relative "../optparse"
require "shellwords"

OptionParser.accept(Shellwords) { |text| text && Shellwords.split(text) }

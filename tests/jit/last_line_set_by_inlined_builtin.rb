# A builtin that is written in Ruby sets its caller's $_, also once it has been inlined.
require "stringio"

def first_line(text)
  StringIO.new(text).gets
  $_
end

p Array.new(400) { |index| first_line("line #{index % 2}\nrest") }.tally, $_

# Date._parse reads a ten-digit stamp as YYYYMMDDHH, "10h30" as a time, and Windows' names of zones.
require "date"; require "time"
def t(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => e
  puts "#{label}: #{e.class}: #{e.message.b.inspect.gsub(/0x\h+/, "0x")}"
end
t(:stamp) { DateTime.parse("2021020110").to_s }
t(:silent) { DateTime.parse("2010111213").to_s }
t(:hours) { Date._parse("10h30").sort }
["W. Europe", "Tokyo", "E. Australia", "India", "China"].each { |name|
  t(name) {
    DateTime.parse("2021-02-01 10:11 #{name} Standard Time").zone
  }
}

time = Time.utc(2024, 2, 29, 23, 59, 58.5r)
p time, time + 2, time.to_a, time.round, time.to_r, time.iso8601(3), time.strftime("%A %j %s %L")
p time.getlocal("+05:30"), time - Time.at(0), time <=> time + 1, Time.utc(-1, 1, 1).wday
p Time.new("2020-12-25 00:56:17.25 -03:00"), Time.at(1, 500, :millisecond, in: "Z"), Time.utc(2023, 2, 31)

ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
p Time.local(2024, 7, 1).then { [it, it.zone, it.dst?] }, Time.local(2024, 3, 10, 2, 30)
[[2024, 13], [2024, 1, 1, 25], [nil]].each do |fields|
  Time.utc(*fields)
rescue ArgumentError, TypeError => error
  p error.class
end

[-12_345, -1, 0, 987, 2024, 12_345].product([0, 20_700, -12_600, 3_723, -1]).each do |year, offset|
  time = Time.new(year, 2, 3, 4, 5, 6.123_456_789_012r, offset)
  puts [*[-1, 0, 3, 9, 12].map { time.xmlschema(it) }, time.getutc.xmlschema(1), time.xmlschema.encoding].join(" ")
  puts time.strftime("%z %:z %::z %:::z %10z %_10:z %-z %C %y %3C %5Y %G")
end

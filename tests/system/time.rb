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

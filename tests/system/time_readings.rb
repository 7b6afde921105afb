# Readings of a clock that come twice, dates with a zone but no time, and zones that have been through Marshal.
ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
p Time.local(2021, 11, 7, 1, 30), Time.new(2021, 11, 7, 1, 30, 0, :dst), Time.new(2021, 11, 7, 1, 30, 0, :std)
p Time.local(0, 30, 1, 7, 11, 2021, 0, 0, true, nil), Time.local(2021, 3, 14, 2, 30)

["2024-03-04 +09:00", "2024-03-04Z", "2024-03-04-0500", "2024 UTC", "2024-03+09:00", "2024-03-04", "2024-", "24Z",
 "2024-03-04 10:00:00+09:00 x", "2024-03-04 10:00:00 ", "2024-03-04T10:00:00.5\t-01"].each do |text|
  p Time.new(text)
rescue ArgumentError => error
  puts error.message
end

copy = Marshal.load(Marshal.dump(Time.local(2024, 7, 4)))
p [copy - 1, copy + (86_400 * 180), copy.round, Time.at(copy), copy.getlocal("+01:00")].map(&:zone)

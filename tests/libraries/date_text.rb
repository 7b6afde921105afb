ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
require "time"
require_relative "show_lines"

def fields(text) = Date._parse(text).sort.to_h

show_lines <<~'RUBY'
  ["Thu, 7th Sept '23 9:05 p.m. CEST", "sep 7, 44 BC", "7-Sep-2023", "23/9/7 21h05", "R05.09.07", "2023-W36-4"].map { fields(it) }
  ["2023250", "230907T2105Z", "--09-07", "2023-250", "20230907210559.25[-3:BRT]", "9/2023", "the 7th", "9 23:00"].map { fields(it) }
  %w[nzdt npt chast -0330 +5.75 gmt+1 xyz].map { Date._parse("12:00 #{it}")[:offset] }
  ["Cen. Australia Standard Time", "Pacific Daylight Time", "met dst"].map { Date._parse("12:00 #{it}")[:offset] }
  Date._parse("1 Jan 1#{"0" * 30}")[:year]
  Date._parse("1" * 129)
  Date._parse("\xFF")
  Date._parse("2023".encode("UTF-16LE"))
  ["2023-250T21:05+02", "2023W364", "-250", "21:05:59,5", "2023-09-07T21"].map { Date._iso8601(it).sort.to_h }
  [Date._xmlschema("2023-09:00"), Date._rfc2822("7 Sep 49 21:05 EST"), Date._httpdate("Thu Sep  7 21:05:59 2023")]
  [Date._strptime("20 23 9 pm!", "%C %y %I %p"), Date._strptime("7", "%-d"), Date._strptime("-1500", "%Q")]
  [Date.strptime("2023 36 4", "%Y %U %w"), Date.strptime("23 36 7", "%g %V %u"), Date.strptime("2023 36", "%Y %W")].map(&:to_s)
  DateTime.strptime("Thu 21:05:59", "%a %T")
  DateTime.parse("2023-09-07T23:59:60.000000000001+02:00")
  Date.new(10**20, 2, 29).then { [it.jd, it.wday, it.cweek, (it >> 12).to_s, it - Date.new(0), it.strftime("%C %y %G %s")] }
  Date.new(-10**20).then { [it.julian?, it.gregorian.year, Marshal.load(Marshal.dump(it)) == it, it.hash == (it + 1 - 1).hash] }
  (DateTime.new(2023, 9, 7) + (1 / 7r)).then { [it.strftime("%T.%20N"), it.sec_fraction, it.to_time.subsec, it.new_offset("-03:30").to_s] }
  Date.new(1582, 10, 4).step(Date.new(1582, 10, 17), 2).map(&:day)
  DateTime.new(2023, 9, 7.5, 1)
  Date.new(2023).strftime("%9000Y")
  ["2023-09-07 21:05 EDT", "2023-09-07 21:05 PDT", "2023-09-07 21:05 CEST", "2023-09-07 21:05 -00:00"].map { Time.parse(it).then { [it, it.zone] } }
  [Time.parse("21:05 +09:00", Time.utc(2023, 9, 7, 20)), Time.parse("Sep 7", Date.new(1999)), Time.parse("23-09-07") { it + 1900 }]
  [Time.parse("2023-03-12 02:30"), Time.parse("2023-250"), Time.strptime("-1.25 UTC", "%s.%N %Z"), Time.strptime("2023 36", "%G %V")]
  [Time.iso8601("2023-09-07T24:00:00.5-04"), Time.rfc2822("7 Sep 23 21:05 Z (zulu)"), Time.httpdate("Thursday, 07-Sep-23 21:05:59 GMT")]
  Time.iso8601("2023-09-07")
  Time.parse("no time")
  %w[Z +02:00 EST].map { |zone| Time.utc(*Time.send(:apply_offset, 2023, 1, 1, 1, 2, 3, 7200)).tap { Time.send(:force_zone!, it, zone) } }
  Class.new(Time).then { it.parse("2023-09-07").instance_of?(it) }
  Time.at(1 / 3r, in: "-00:00:01").then { [it.inspect, it.iso8601(12), it.rfc2822, it.httpdate] }
  Time.utc(10**20).then { [it.to_s, it.strftime("%a %j %s"), it.to_date.year] }
  [1_678_604_399, 1_678_604_399, 1_678_604_399, 1_678_604_400, 1_678_604_399].map { Time.at(it).zone }
  [Time.at(0).zone, Time.at(0).zone, ENV["TZ"] = "JST-9", Time.at(0).zone]
RUBY

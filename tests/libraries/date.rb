ENV["TZ"] = "UTC"
require "time"
require_relative "show_lines"

show_lines <<~'RUBY'
  [Date.new(2001, 2, 3), Date.new(2001, -1, -1), Date.jd(0), Date.ordinal(2024, -1), Date.commercial(2020, 53, 7)]
  [Date.new(1582, 10, 4) + 1, Date.new(1500, 2, 29).strftime("%a %F %j %U %G-%V %s %c"), Date.new(1752, 9, 2, Date::ENGLAND).next].map(&:to_s)
  [Date.new(2024, 1, 31) >> 1, Date.new(2024, 2, 29).prev_year, Date.new(2024, 3, 1) - 1].map(&:to_s)
  [Date.new(2024, 3, 1) - Date.new(2023, 3, 1), Date.valid_date?(2023, 2, 29), Date.new(2021, 1, 3).then { [it.cwyear, it.cweek, it.yday] }]
  (Date.new(2024, 2, 27)..Date.new(2024, 3, 2)).step(2).map(&:day)
  Date.new(2019, 5, 1).then { [it.jisx0301, it.httpdate, it.rfc2822, it.rfc3339, it.ctime, it.strftime("%-d %^B %Z %Q %+")] }
  [Date.new(1582, 12, 25).strftime("%j %U %W %V %-j"), Date.jd(-5)]
  Date.new(2023, 2, 29)
  DateTime.new(2001, 2, 3, 4, 5, 6.5r, "+09:00").then { [it, it.new_offset(0).iso8601(3), it.to_time, it + 0.5, Marshal.load(Marshal.dump(it)) == it] }
  [DateTime.strptime("2001 04 6 11pm -0330", "%Y %U %w %I%p %z"), DateTime.strptime("86400", "%s"), Date.strptime("010203", "%y%m%d")].map(&:to_s)
  Date.strptime("2001-02-03x")
  [Date.iso8601("2001-W05-6"), Date.iso8601("2001034"), DateTime.rfc3339("2001-02-03T04:05:06.5Z"), Date.jisx0301("H13.02.03")].map(&:to_s)
  [Time.parse("2020-01-02 03:04:05 UTC"), Time.parse("2020-01-02 03:04:05.25 EST"), Time.parse("16:30", Time.utc(2000, 10, 31))]
  [Time.iso8601("2011-10-05T22:26:12.5-04:00"), Time.rfc2822("Thu, 6 Oct 2011 02:26:12 +0900"), Time.httpdate("Sun Nov  6 08:49:37 1994")]
  [Time.strptime("1234567890.5 +0100", "%s.%N %z"), Time.strptime("2020 60", "%Y %j"), Time.utc(2000).rfc2822, Time.at(0).httpdate]
  Time.parse("soon")
  Time.iso8601("2020-01-02")
RUBY

["Sat Aug 28 21:45:09 JST 1999", "H11.05.23", "1999-05-23T21:34:56.5Z", "10:20 pm", "3rd feb", "2001-W05-6", "12/25", "1/2/03",
 "20010203T040506+0900", "March 5, 2021 at 3pm", "5 March 2021 10:00 GMT+2", "2021/03/05 10:11:12 -0800", "05-Mar-21", "Mar 2021",
 "Tuesday, 02-Mar-99 11:20:32 GMT", "10/Oct/2000:13:55:36 -0700", "31.12.2020", "2020-366", "Feb 3 BC 44", "12/31/1999", "2020-05",
 "Fri, 25 Dec 2026 10:00:00 +0000", "December 25th", "1999-05-23 21:34:56 Eastern Standard Time", "nothing"].each do |text|
  puts "#{text}: #{Date._parse(text).sort.to_h}"
end

FREE_TEXTS = [
  "Sat, 3rd Feb 2001 4:05:06.7 pm EST", "2001-02-03T04:05:06+09:00", "H13.02.03", "20010203T040506Z", "2001-W05-6",
  "--02-03", "2001-034", "3/Feb/'01 BC 22h 10m", "2/3 gmt+5.5", "1.2.2003 12:00 eastern daylight time"
].freeze
FORMATTED = {
  "%F %T.%N %z" => "2001-02-03 04:05:06.789 +0930", "%a %b %e %I%p %C%y" => "Sat Feb  3 04PM 2001",
  "%G-%V-%u %Z" => "2001-05-6 JST", "%Y %U %w" => "2001 04 6", "%Y%j%n%%" => "2001034 %", "%s %Q" => "-1 1500",
  "%c" => "Sat Feb  3 04:05:06 2001"
}.freeze
STANDARD_TEXTS = [
  "2001-W05-6T04:05:06,5Z", "2001-02-03T04:05:06.5-07:00", "-2001-02-03T04:05:06Z", "Sat, 3 Feb 2001 04:05:06 +0700",
  "Saturday, 03-Feb-01 04:05:06 GMT", "R01.05.01T04:05:06+09:00"
].freeze

SEEDS = [
  seed("2024-12-25 00:00:60.123456789123 +09:00"), seed("-12345"), seed("2024-02-30T24:00:00", "-03:30:15", 1),
  *FREE_TEXTS.product([2, 3, 4]).map { |text, reader| seed(text, "%+", reader) },
  *FORMATTED.to_a.product([5, 6, 7]).map { |(format, text), reader| seed(text, format, reader) },
  *STANDARD_TEXTS.each_with_index.map { |text, index| seed(text, "", 8 + index) },
  seed(STANDARD_TEXTS[1], "", 14), seed(STANDARD_TEXTS[3], "a", 14), seed(STANDARD_TEXTS[4], "ab", 14),
  *Array.new(8) { seed("", "%-d %_5m %^a %#Z %010Y %:::z %3N %EY %Od %s %G%V %10c %v %Q %+", it << 4 | 15) }
].freeze

WORDS = [*"A".."Z", *"a".."z"].map { "%#{it}" } + %w[
  %:z %::z %- %_ %^ %# %0 %E %O jan december mon sunday am p.m. bc ad st th utc gmt z dst T W - + : . , / ' 00 24 31 60
  366 1582-10-10 -4713 2147483648 9223372036854775808
]

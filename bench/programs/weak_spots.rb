# Operations on which CRuby is hardest to beat. `PART=big_multiply` and the like time one alone.
require "harness"

HUGE, LONG, MODULUS = 7**200_000, 3**1_300, 2**2_048 - 1_557
ACCENTED = "Grüße aus Köln, " * 20

PARTS = {
  "big_multiply" => [-> { (HUGE * (HUGE + 2)).bit_length }, 1_122_942],
  "big_to_s" => [-> { HUGE.to_s.size }, 169_020],
  "big_modular_power" => [-> { LONG.pow(LONG, MODULUS).bit_length }, 2_047],
  "big_gcd" => [-> { 200.times.sum { (LONG + it).gcd(MODULUS) } }, 200],
  "unicode_upcase" => [-> { 2_000.times.sum { ACCENTED.upcase.bytesize } }, 760_000],
  "encode_utf16" => [-> { 2_000.times.sum { ACCENTED.encode("UTF-16LE").bytesize } }, 1_280_000]
}.freeze
CHOSEN = ENV["PART"] ? PARTS.fetch_values(ENV["PART"]) : PARTS.values

run_benchmark { CHOSEN.each { |work, expected| (result = work.call) == expected or raise "wrong result: #{result}" } }

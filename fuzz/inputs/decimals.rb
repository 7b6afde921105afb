NUMBERS = [
  "1.25", "-0", " +1_000.5e-3 ", ".5d2", "18446744073709551615", "9" * 40, "1#{"0" * 30}", "NaN", "-Infinity", "1e-40",
  "0.1e9223372036854775800", "2 apples"
].freeze

SEEDS = NUMBERS.product(NUMBERS.rotate).each_with_index.map { |pair, index| seed(*pair, index * 7 % 256) }

WORDS = %w[+ - . _ e E d 0 5 9 000000000 999999999 e-20 e20 NaN Infinity 9223372036854775808].freeze

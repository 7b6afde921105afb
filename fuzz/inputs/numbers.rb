TEXTS = [
  "0", " -1_000 ", "0x7fff_ffff_ffff_ffff", "0b101", "0o17", "0d19", "zz", "9" * 40, "1.5e-3", "1.e2", ".5",
  "0x1.8p-1074", "1.7976931348623159e308", "-2/3", "1.25e2/1_0", "1/0", "1+2i", "-i", "1.5@-2/3", "1/2-3.0e1J"
].freeze

SEEDS = TEXTS.product([40, 56, 76]).map { |text, base| seed(text, base == 76 ? "2.5" : "", base) }

WORDS = %w[
  0x 0b 0o 0d _ . e e- E+ p p- / @ i + - 308 324 1074 4611686018427387904 9223372036854775808 Infinity NaN
].freeze

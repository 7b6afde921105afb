DATA_FOR = {
  "C2 c s> S!< l_ L q Q> j J n N v V i I" => [*1..80].pack("C*"),
  "f e g d E G # floats\n F D" => "\x7F\xF8\0\1" * 12,
  "a3 A* @2 Z4 X2 Z* x0" => "ab \0cd\0 ",
  "b5 B* @0 h3 H*" => "\xA5\x0F\x81",
  "U*" => "aé😀\xFD\xBF\xBF\xBF\xBF\xBF",
  "w3 x* X*" => "\x81\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F\1",
  "m" => "aGVs\nbG8=\n", "m0" => "aGk=", "u" => "%:&5L;&\\`\n", "M" => "a=3D=\r\nb \n", "p P3" => "\0" * 16
}.freeze

SEEDS = DATA_FOR.flat_map { |template, data| [0, 28, 107].map { seed(template, data.b, it) } }

WORDS = %w[
  a A Z b B h H U w m m0 M u x X @ p P C s> L< q! d g * 0 9 63 999 2147483648 9223372036854775807 = == =0A `
].freeze

# A list of pairs for each parser of the target.
TEXTS = [
  [["a,\"b\"\"\r\nc\",\r\n\r\n#x\r\n y || \\\"z", ""], ["caf\u00e9,1\n".encode("UTF-16LE"), ""]],
  [["https://u:p@[::1]:80/a/../b?q=%20#f", "../c?d"], ["mailto:a@b.c?x=y", "#z"], ["ftp://h/%2Fa;type=i", "//g"]],
  [["10.1.2.3/255.0.0.0", ""], ["[fe80::1.2.3.4%eth0]/64", ""]],
  [["a 'b c' \"d\\\"\" e\\ f", ""]],
  [["s.require_paths = %w[lib ext]\ns.add_runtime_dependency(%q<a>, [\"< 2\"])", ""], ["1.2.0.rc1", "~> 1.2"]]
].freeze

SEEDS = TEXTS.each_with_index.flat_map do |pairs, parser|
  pairs.product(parser == 0 ? [*0..7] : [0]).map { |pair, settings| seed(*pair, parser * 8 + settings) }
end

WORDS = ["\"", "\"\"", ",", "\r\n", "\\", "://", "::", "/..", "%", "@", "[", "]", "'", ".0", ".a", "~>", "%q<"].freeze

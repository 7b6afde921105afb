# The parsers of the built-in defaults, and those of gemspecs and versions. The options choose one, and its settings.

%w[csv ipaddr rubygems shellwords uri].each { |name| require name }

CSV_SETTINGS = [
  {}, { liberal_parsing: true }, { strip: true }, { quote_char: nil }, { col_sep: "||" }, { max_field_size: 4 },
  { skip_lines: /\A#/, skip_blanks: true }, { liberal_parsing: { backslash_quote: true }, row_sep: "\r\n" }
].freeze

def fuzz_csv(text, _other, choice)
  rows = attempt { CSV.parse(text, **CSV_SETTINGS[choice % 8]) }
  return unless rows && text.encoding == Encoding::UTF_8

  rows = rows.reject { |row| row.all?(nil) }
  check_same(rows, CSV.parse(CSV.generate_lines(rows), row_sep: "\n"))
end

def fuzz_uri(text, other, _choice)
  uri = attempt { URI.parse(text) } or return
  attempt { uri.merge(other).route_from(uri) }
  check_same(uri, URI.parse(uri.to_s)) if URI::HTTP === uri
end

def fuzz_address(text, _other, _choice)
  address = attempt { IPAddr.new(text) } or return
  check_same(address, IPAddr.new(address.cidr))
end

def fuzz_words(text, _other, _choice)
  words = attempt { text.shellsplit } or return
  check_same(words, words.shelljoin.shellsplit) if text.encoding == Encoding::UTF_8
end

def fuzz_gems(text, other, _choice)
  attempt { [Gem::Locator.gemspec_field(text, "require_paths"), Gem::Locator.gemspec_dependencies(text)] }
  attempt { Gem::Locator.satisfies?(text, other) }
  check_same(Gem::Locator.compare_versions(text, other), -Gem::Locator.compare_versions(other, text))
end

PARSERS = %i[fuzz_csv fuzz_uri fuzz_address fuzz_words fuzz_gems].freeze

def fuzz(text, other, options) = __send__(PARSERS[options / 8 % PARSERS.size], text, other, options)

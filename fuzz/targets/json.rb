# The second string is the document. Each bit of the options turns one of the parser's on.

require "json"

FLAGS = %i[allow_nan allow_trailing_comma allow_control_characters allow_invalid_escape symbolize_names freeze].freeze
EXTRAS = [
  {}, { allow_duplicate_key: false }, { max_nesting: false }, { decimal_class: String, on_load: proc { it } }
].freeze
PARSING = Array.new(256) do |bits|
  FLAGS.each_with_index.to_h { |flag, at| [flag, bits[at] == 1] }.merge(EXTRAS[bits >> 6])
end
WRITING = [
  {}, { ascii_only: true }, { script_safe: true }, { indent: "\t", space: " ", object_nl: "\n", array_nl: "\n" }
].freeze

def fuzz(layout, document, options)
  value = attempt { JSON.parse(document, PARSING[options]) }
  check_validity(value)
  # NaN and broken strings are refused here.
  written = attempt { JSON.generate(value, WRITING[layout.bytesize % 4]) } or return
  check_same(value, JSON.parse(written, symbolize_names: PARSING[options][:symbolize_names]))
end

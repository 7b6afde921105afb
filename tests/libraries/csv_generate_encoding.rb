# CSV.generate and generate_line give valid UTF-8 for UTF-8 fields.
require "csv"
[CSV.generate { it << ["caf\u00e9"] }, CSV.generate_line(["caf\u00e9"]), ["caf\u00e9"].to_csv].each do |text|
  p [text.encoding, text.valid_encoding?]
end

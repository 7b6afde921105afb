require "csv"
require "tmpdir"
require_relative "show"

["a,b\r\n\r\n,\"\"\r\n", "a\rb\r", "\"x\ny\",\"q\"\"\"\n", "a,\"b", "a\"b", "\"a\"b",
 "a\nb\rc\n", "a\n\xff\n", ""].each do |text|
  show { CSV.parse(text) }
end
show { CSV.parse("a \"b\",\"c\" d", liberal_parsing: true) }
show { CSV.parse(" a ; \"b\" ;; c", col_sep: ";", strip: true, nil_value: 0) }
show { CSV.parse("a||b|c\"", col_sep: "||", quote_char: nil) }
show { CSV.parse("\"#{"x" * 20}\"", max_field_size: 10) }
show { CSV.parse("1,2.5,2024-01-02,0x1F,x", converters: %i[numeric date])[0].map(&:class) }
skipping = CSV.new("#\n\n1\n#\n2\n", skip_lines: /\A#/, skip_blanks: true)
show { skipping.map { |row| [row, skipping.lineno] } }

table = CSV.parse("First Name,Age\nAda,36\nAlan\n", headers: true, header_converters: :symbol, converters: :integer)
p table.headers, table[:age], table[0], table.map(&:to_h), table.by_col[0]
table[:id] = [1, 2]
table.delete(:age)
puts table

row = [1, nil, "", "a,b", "q\"", " ", "line\nbreak", :name, "caf\u00e9"]
p CSV.generate_line(row), row.to_csv(force_quotes: true, col_sep: "\t"), CSV.parse_line(row.to_csv)
p(CSV.generate(headers: %w[b a], write_headers: true, row_sep: "\r\n") { |csv| csv << { "a" => 1, "b" => 2 } })

# Files as people save them.
Dir.mktmpdir do |folder|
  text = "\uFEFFname,caf\u00e9\r\n\"x\r\ny\",\u20ac\r\n"
  %w[UTF-8 UTF-16LE UTF-16BE].product([{}, { encoding: "bom|utf-8" }]) do |encoding, options|
    File.binwrite("#{folder}/data.csv", text.encode(encoding))
    show { CSV.read("#{folder}/data.csv", **options).flatten.map { |field| [field.encoding, field.encode("UTF-8")] } }
  end
  File.binwrite("#{folder}/data.csv", "caf\xE9;1,5\n")
  show { CSV.read("#{folder}/data.csv", col_sep: ";", encoding: "Windows-1252:UTF-8") }
  show { CSV.read("#{folder}/data.csv", encoding: "UTF-8") }
end

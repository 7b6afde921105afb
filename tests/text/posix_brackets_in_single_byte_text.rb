# POSIX brackets and \b work on Windows-125x, KOI8 and ISO-8859 text, as a check for blank strings needs.
def t(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => e
  puts "#{label}: #{e.class}: #{e.message.b.inspect.gsub(/0x\h+/, "0x")}"
end
{ "Windows-1252" => "café au", "ISO-8859-15" => "café au", "ISO-8859-2" => "żółw ma", "Windows-1251" => "да нет",
  "KOI8-R" => "да нет" }.each do |encoding, text|
  text = text.encode(encoding)
  t("#{encoding} blank") { text.match?(/\A[[:space:]]*\z/) }
  t("#{encoding} letters") { text.scan(/[[:alpha:]]+/).map(&:size) }
  t("#{encoding} boundaries") { text.scan(/\b/).size }
end

# Rewrites the last column of cases/*.tsv with what the running Ruby answers: `ruby record.rb`.
# `answer` mirrors the function of that name in answers.rs.

def text(bytes, encoding) = bytes.dup.force_encoding(encoding)
def number(word) = Integer(word, exception: false) || { "NaN" => Float::NAN, "Inf" => Float::INFINITY }[word] || word.to_f
def lengths(parts) = parts.map(&:bytesize).inspect
def exact(real) = real.is_a?(Rational) ? "#{real.numerator}/#{real.denominator}" : real.to_s

def encode_options(words)
  known = { "invalid" => { invalid: :replace }, "undef" => { undef: :replace }, "text" => { xml: :text },
            "attr" => { xml: :attr }, "crlf" => { newline: :crlf }, "universal" => { newline: :universal } }
  {}.merge(*known.values_at(*words.split))
end

def answer(operation, a, b = nil, c = nil, d = nil)
  case operation
  when "chars" then "#{text(a, b).valid_encoding?} #{lengths(text(a, b).chars)}"
  when "graphemes" then lengths(text(a, b).grapheme_clusters)
  when "inspect", "dump", "undump", "succ", "scrub" then text(a, b).send(operation)
  when "symbol" then (!text(a, "UTF-8").to_sym.inspect.start_with?(':"')).to_s
  when "upcase", "downcase", "capitalize", "swapcase" then text(a, b).send(operation, *c.split.map(&:to_sym))
  when "normalize" then text(a, b).unicode_normalize(c.to_sym)
  when "casecmp", "count", "delete", "squeeze", "tr", "tr_s"
    text(a, b).send(operation, *[c, d].compact.map { text(it, b) }).to_s
  when "encode" then text(a, b).encode(c, **encode_options(d))
  when "to_i" then a.to_i(b.to_i).to_s
  when "Integer" then Integer(a, b.to_i, exception: false).to_s
  when "to_f" then a.to_f.to_s
  when "Float" then Float(a, exception: false).to_s
  when "to_r" then exact(a.to_r)
  when "Rational" then exact(Rational(a, exception: false))
  when "to_c" then a.to_c.rectangular.map { exact(it) }.join(" ")
  when "Complex" then Complex(a, exception: false)&.rectangular&.map { exact(it) }&.join(" ") || ""
  when "sprintf" then sprintf(text(a, "UTF-8"), *b.split.map { number(it) })
  when "pack" then b.split(",").map { it.start_with?("=") ? it[1..] : number(it) }.pack(a)
  when "unpack" then b.unpack(a).map { it.is_a?(String) ? it.b.dump : it.inspect }.join(" ")
  when "strftime"
    *fields, offset = b.split.map(&:to_i)
    fields[5] += Rational(123_456_789, 10**9)
    (offset == 0 ? Time.utc(*fields) : Time.new(*fields, offset)).strftime(a)
  end
rescue StandardError => e
  "error: #{e.message}"
end

Dir["#{__dir__}/cases/*.tsv"].each do |path|
  rows = File.readlines(path, chomp: true).map do |line|
    *given, _ = line.split("\t", -1)
    [*given, answer(*given.map { "\"#{it}\"".undump.b }).b.dump[1..-2]].join("\t")
  end
  File.write(path, "#{rows.join("\n")}\n")
end

# Rewrites the last column of each table with this Ruby's answer: ruby record.rb cases/*.tsv
$VERBOSE = nil

def decode(field, encoding) = field.b.gsub(/%(\h\h)/n) { $1.hex.chr }.force_encoding(encoding)

def encode(text)
  text = text.b.gsub(/[\0-\x1F%\x7F]/n) { "%%%02X" % it.ord }.force_encoding("UTF-8")
  text.scrub { |bad| bad.bytes.map { "%%%02X" % it }.join }
end

def describe(regexp)
  names = regexp.named_captures.map { |name, groups| "#{name}=#{groups.join(",")}" }
  time = Regexp.linear_time?(regexp) ? "linear" : "backtracks"
  [regexp.encoding.name, regexp.options.to_s, time, regexp.inspect, regexp.to_s, *names].map(&:b).join(" ")
end

def search(regexp, subject, from)
  offset = from[1..].to_i
  from.start_with?("<") ? subject.byterindex(regexp, offset) : subject.byteindex(regexp, offset)
  return "nil" if !$~ || from.start_with?("=") && $~.bytebegin(0) != offset
  (0...$~.size).map { $~.bytebegin(it) ? $~.byteoffset(it).join("..") : "-" }.join(" ")
end

def answer(source, letters, encoding, subject = nil, from = nil)
  options = letters.chars.sum { { "i" => 1, "x" => 2, "m" => 4, "f" => 16, "n" => 32 }.fetch(it, 0) }
  regexp = Regexp.new(decode(source, encoding), options)
  encode(subject ? search(regexp, decode(subject, encoding), from) : describe(regexp))
rescue RegexpError => error
  "error: #{encode(error.message.b.sub(%r{: /.*}mn, ""))}"
end

Encoding.default_external = "UTF-8"
ARGV.each do |path|
  rows = File.readlines(path, chomp: true).map { it.split("\t", -1)[..-2] }
  File.write(path, rows.map { [*it, answer(*it)].join("\t") + "\n" }.join)
end

# Regexp, MatchData and the variables that follow a match.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

found = /(?<key>\p{L}+)=(?<value>\d+)(?<unit>px)?/.match("« größe=12 »")
p found, found.to_a, found[:key], found[-2], found[1..], found.values_at(0, "unit"), found.named_captures
p found.offset(:key), found.byteoffset(1), found.begin(3), found.match_length(1), found.deconstruct_keys([:value])
p $~.equal?(found), $`, $&, $', $+, $1, $4, Regexp.last_match(:value), found.string.frozen?, found == found.dup
attempt { found.begin(4) }
attempt { found[:other] }
attempt { $~ = 1 }

def elsewhere = "z" =~ /z/
"a" =~ /a/
elsewhere
/b/.match?("b")
p $&
[1].each { "c" =~ /c/ }
p $&
p Thread.new { [$~, "d" =~ /d/, $&] }.value, Fiber.new { $~ }.resume, $&
p(/(?<year>\d{4})/ =~ "in 1995" && year)
p %w[1 a].map { case it when /\d/ then :digit else $~ end }
text = +"before"
text =~ /for/
text.replace("after")
p $~.pre_match

p Regexp.new("a/b\n", "mi"), /a/x.to_s, /é/.encoding, /a/.fixed_encoding?, /a/n.options, /#{1 + 1}/.frozen?
p Regexp.union("a.b", /c/i), Regexp.union, Regexp.escape("1+1 = 2?"), /(?<a>.)(?<a>.)/.named_captures
p /a/ == Regexp.new("a"), /a/.hash == /a/.dup.hash, /a/i == /a/, "a.c".match("a.c", 0), "abc".match?(/a/, 1)
attempt { Regexp.new("(") }
attempt { Regexp.new("a", "q") }
attempt { Regexp.allocate.source }
attempt { /é/ =~ "\xFF".b }
attempt { /a/ =~ "\xFF" }
attempt { Regexp.new('^(a*)*\1b?$', timeout: 0.01).match?("a" * 100_000 + "x") }
attempt { Regexp.timeout = -1 }

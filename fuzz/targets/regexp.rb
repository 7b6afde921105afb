# A pattern and a subject. The options are those of Regexp.new, and the last two choose what else is tried.

def fuzz(source, subject, options)
  regexp = attempt { Regexp.new(source, options & 0x3F, timeout: 0.02) } or return
  attempt { search(regexp, subject) }
  case options >> 6
  when 1 then attempt { describe(regexp, source) }
  when 2 then attempt { substitute(regexp, subject) }
  when 3 then attempt { search_from_the_middle(regexp, subject) }
  end
end

def search(regexp, subject)
  found = regexp.match(subject)
  check_same(!found.nil?, regexp.match?(subject))
  return unless found
  found.to_a.each { check_same(true, it.nil? || it.valid_encoding?) }
  check_same(subject.b, found.pre_match.b + found[0].b + found.post_match.b)
  found.size.times { found.offset(it) }
  found.named_captures
end

def describe(regexp, source)
  [regexp.inspect, regexp.to_s, regexp.names, Regexp.linear_time?(regexp)]
  check_same(source.b, source[Regexp.new(Regexp.escape(source))]&.b) if source.encoding.ascii_compatible?
  Regexp.union(regexp, source)
end

# There are enough searches here for PCRE2 to compile the pattern to machine code.
def substitute(regexp, subject)
  subject.scan(regexp)
  subject.split(regexp, -1)
  check_validity(subject.gsub(regexp, subject))
  8.times { regexp.match?(subject) }
  search(regexp, subject)
end

def search_from_the_middle(regexp, subject)
  subject.index(regexp, subject.size / 2)
  subject.rindex(regexp)
  subject.rpartition(regexp)
  subject.start_with?(regexp)
  # A long subject is searched in windows.
  regexp.match(subject * (600 / (subject.bytesize + 1) + 1))
end

# An object with begin, end and exclude_end? names a part of a String as a Range does.
Span = Struct.new(:begin, :end) { def exclude_end? = false }
span = Span.new(1, 3)
p "abcdef"[span], "äbçdef".byteslice(Span.new(2, 4)), :abcdef[span], (+"abcdef").slice!(span)
p (+"abcdef").tap { |text| text[span] = "-" }, (+"abcdef").bytesplice(span, "-")
p "abcdef"[Span.new(7, 8)], "abcdef"[Span.new(nil, -5)]
begin
  (+"ab")[Span.new(9, 2)] = "x"
rescue RangeError => e
  p e
end

# A two-argument lambda works as the block of a method chained after each_with_index.
odd = ->(_item, index) { index.odd? }
%i[select find group_by drop_while reject partition sort_by min_by count].each do |name|
  p [name, ("a".."d").each_with_index.public_send(name, &(name.match?(/sort|min/) ? ->(_item, index) { -index } : odd))]
rescue ArgumentError
  p [name, :ArgumentError]
end

Point = Struct.new(:x, :y)

def classify(subject, wanted = 7)
  case subject
  in Integer | Float => number if number > 100 then :large
  in ^wanted then :wanted
  in [] then :empty
  in Point[0, y] then [:on_axis, y]
  in [Integer => head, *tail] unless tail.empty? then [head, tail]
  in [*, :mark, after, *] then after
  in { name: String => name, **nil } then name
  in { name:, **others } then others
  else :other
  end
end

subjects = [101, 7, [], Point.new(0, 3), [1, 2, 3], %i[a mark b c], { name: "n" }, { name: 1, age: 2 }, nil]
subjects.each { p classify(it) }

checks = [-> { 1 => String }, -> { [1] => [_, _, *] }, -> { { a: 1 } => {} }, -> { 1 => { a: } }, -> { [1] => [*, 2, *] }]
checks.each do |check|
  check.call
rescue NoMatchingPatternError => error
  puts error.message
end

def subject(left, right)
  left.even? ? (left + right) & 1 : (left + right) | 1
end

100.times { |left| subject(left, 3) }

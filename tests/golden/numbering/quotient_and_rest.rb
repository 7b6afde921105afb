def subject(total, size)
  (total / size) + (total % size)
end

100.times { |total| subject(total, 7) }

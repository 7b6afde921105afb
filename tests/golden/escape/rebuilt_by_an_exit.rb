def subject(value)
  pair = [value, value]
  $last = value
  pair[0] + 1 + pair.size
end

round = 0
subject(round) while (round += 1) < 60

def subject(value)
  pair = [value, 1]
  value ? pair : pair[1]
end

round = 0
subject(round % 8 == 0) while (round += 1) < 60

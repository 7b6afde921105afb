def subject(total)
  add = ->(step) { total += step }
  add.(1)
  add.(2)
end

round = 0
subject(round) while (round += 1) < 60

def subject(list)
  sum, i = 0.0, 0
  while i < list.size
    sum += list[i]
    i += 1
  end
  sum
end

round = 0
subject([1.5, 2.5]) while (round += 1) < 60

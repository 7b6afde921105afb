def subject(list, other) = (first = list[0]; other[0] = nil; list[0].equal?(first))
round = 0
subject([1], [2]) while (round += 1) < 60

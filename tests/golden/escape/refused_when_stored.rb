def subject(value) = $last = [value]
round = 0
subject(round) while (round += 1) < 60

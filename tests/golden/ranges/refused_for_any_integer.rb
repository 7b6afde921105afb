def subject(value) = value * 3
round = 0
subject(round) while (round += 1) < 60

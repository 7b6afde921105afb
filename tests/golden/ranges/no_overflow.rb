def subject(value) = (value & 255) * 3 + value % 7
round = 0
subject(round) while (round += 1) < 60

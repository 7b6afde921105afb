def scaled(value, by: 2, plus: 0) = value * by + plus
def subject(value) = scaled(value, plus: 1)
round = 0
subject(round) while (round += 1) < 60

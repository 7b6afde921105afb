def count_down(steps) = (steps -= 1 while steps > 0)
def subject(steps) = count_down(steps)
round = 0
subject(2) while (round += 1) < 60

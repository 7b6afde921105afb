def twice = (yield 1; yield 2; 0)
def subject(limit) = twice { |step| break step if step > limit }
round = 0
subject(round % 3) while (round += 1) < 60

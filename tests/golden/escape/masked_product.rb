def subject(seed) = (((seed * 0x9e3779b97f4a7c15) + 1) % (2**64)) >> 40
round = 0
subject(round) while (round += 1) < 60

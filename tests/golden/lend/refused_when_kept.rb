def remember(pair, times)
  $last = pair while (times -= 1) > 0
end

def subject(step) = remember([0, step], 2)
round = 0
subject(round) while (round += 1) < 60

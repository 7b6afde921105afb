def repeated(pair, times)
  pair[0] += pair[1] while (times -= 1) > 0
end

def subject(step)
  pair = [0, step]
  repeated(pair, 3)
  pair[0]
end

round = 0
subject(round) while (round += 1) < 60

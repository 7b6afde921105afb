def subject(rounds)
  sum = 0
  $keeps_the_frame = proc {}
  sum ^= rounds while (rounds -= 1) > 0
end

subject(300)

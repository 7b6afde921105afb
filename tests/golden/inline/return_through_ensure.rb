def with_depth
  $depth += 1
  yield
ensure
  $depth -= 1
end

def subject(value)
  with_depth { return 1 if value }
  2
end

$depth = 0
round = 0
subject(round.even?) while (round += 1) < 60

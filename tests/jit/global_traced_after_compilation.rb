# Compiled code stores to a global directly, until the variable is traced or its name becomes an alias.
seen = []
400.times do |round|
  $level = round
  trace_var(:$level) { seen << it } if round == 395
end
p seen

p(Array.new(400) do |round|
  $old = round
  alias $new $old if round == 396
  $new = 50
  $old
end.last(6))

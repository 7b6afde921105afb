# Compiled code stores to a global directly, until the variable is traced or its name becomes an alias.
seen = []
12.times do |round|
  $level = round
  trace_var(:$level) { seen << it } if round == 7
end
p seen

p(Array.new(12) do |round|
  $old = round
  alias $new $old if round == 8
  $new = 50
  $old
end)

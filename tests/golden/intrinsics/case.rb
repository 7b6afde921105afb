def subject(value)
  case value
  when :none then 0
  when 1..9 then 1
  when Integer then 2
  end
end

round = 0
subject(round % 20) while (round += 1) < 60

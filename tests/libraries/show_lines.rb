# Prints the value of each line of `source`, or the error that it raises.
def show_lines(source, scope = binding)
  source.each_line(chomp: true) do |line|
    puts "#{line} => #{scope.eval(line).inspect}"
  rescue StandardError => error
    puts "#{line} raises #{error.class}: #{error.message}"
  end
end

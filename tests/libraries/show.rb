# Prints what a block returns or raises.
def show
  p yield
rescue StandardError, SystemStackError, ScriptError => error
  puts "#{error.class}: #{error.message.inspect}"
end

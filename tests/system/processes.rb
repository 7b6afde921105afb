ENV["LAZULI_TEST"] = "value"
p ENV.fetch("LAZULI_TEST"), `echo $LAZULI_TEST`, ENV.delete("LAZULI_TEST"), ENV["LAZULI_TEST"]
p system("exit 3"), $?.exitstatus, system("no-such-program-anywhere"), system({ "A" => "b" }, "echo $A")
p IO.popen(%w[tr a-z A-Z], "r+") { |pipe| pipe.puts "shout"; pipe.close_write; pipe.read }

reader, writer = IO.pipe
Process.wait(spawn("echo out; echo err >&2", out: writer, err: %i[child out]))
writer.close
p reader.read

print "once "
Process.wait(fork { puts "in the child"; exit 5 })
p $?.exitstatus, $?.success?
Process.kill(:KILL, pid = spawn("sleep", "10"))
p Process.wait2(pid)[1].termsig

error = SystemCallError.new("detail", Errno::ENOENT::Errno)
p error, Errno::ENOENT === error
at_exit { puts "second" }
at_exit { puts "first" }

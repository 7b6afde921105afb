require "pty"

PTY.open do |master, terminal|
  p [master.class, terminal.class, terminal.tty?, master.inspect.tr("0-9", ""), master.sync]
  terminal.puts "out"
  p master.gets
  master.puts "in"
  p terminal.gets
end

SCRIPT = 'read name </dev/tty; echo "$GREETING $name"; exit 3'.freeze
PTY.spawn({ "GREETING" => "hello" }, "sh", "-c", SCRIPT) do |out, input, pid|
  p PTY.check(pid)
  input.puts "you"
  p out.gets, out.gets
  begin
    sleep 0.01 until PTY.check(pid, true)
  rescue PTY::ChildExited => error
    p error.status.exitstatus
  end
end

begin
  PTY.spawn("/nonexistent/command")
rescue SystemCallError => error
  p error.class
end

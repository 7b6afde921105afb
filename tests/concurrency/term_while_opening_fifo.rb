# TERM ends a process that waits to open a named pipe.
require "tmpdir"
Dir.mktmpdir do |dir|
  File.mkfifo(path = File.join(dir, "jobs"))
  pid = fork { File.read(path) }
  sleep 0.3
  Process.kill(:TERM, pid)
  waiter = Process.detach(pid)
  if waiter.join(1.5)
    puts "ended by #{Signal.signame(waiter.value.termsig)}"
  else
    Process.kill(:KILL, pid)
    puts "ignored TERM"
  end
end

# The options of spawn, and how a child's failure to start is reported.
require "tmpdir"

def show(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError => error
  puts "#{label}: #{error.class}: #{error.message}"
end

def output(script, **options) = IO.popen(["sh", "-c", script], **options, &:read)

show(:limit) { output("ulimit -Sn; ulimit -Hn", rlimit_nofile: [40, 50]) }
show(:one_limit) { output("ulimit -c", rlimit_core: 0) }
show(:same_identity) { output("id -u", uid: Process.uid, gid: Process.gid).to_i == Process.uid }
show(:umask) { output("umask", umask: 0o027) }
show(:folder) { output("pwd", chdir: "/") }
show(:joined) { output("echo a >&2", err: %i[child out]) }
show(:crossed) do
  (first, into_first), (second, into_second) = Array.new(2) { IO.pipe }
  script = "echo 1 >/dev/fd/#{into_first.fileno}; echo 2 >/dev/fd/#{into_second.fileno}"
  system(script, into_first => into_second, into_second => into_first)
  [first.gets, second.gets]
end
show(:close_others) do
  _, writer = IO.pipe
  writer.close_on_exec = false
  [false, true].map { |closes| system("test -e /dev/fd/#{writer.fileno}", close_others: closes) }
end
show(:pipe_signal_is_default) { output("kill -PIPE $$").then { Process.last_status.termsig } }
Dir.mktmpdir do |folder|
  File.write("#{folder}/plain-script", "echo $1\n", perm: 0o755)
  show(:given_path) { IO.popen([{ "PATH" => folder }, "plain-script", "ran"], &:read) }
end

[
  { chdir: "/no/such/folder" }, { rlimit_core: [2, 1] }, { rlimit_core: [1, 2, 3] }, { rlimit_nothing: 1 },
  { 3 => 999 }, { 1 => 2, out: 2 }, { 3 => [:child, 4] }, { out: "/no/such/file" }, { out: :nothing }, { -1 => 1 },
  { uid: "no such user" }
].each { |options| show(options.keys) { spawn("true", options) } }
show(:all_closed) { spawn("/no/such/program", 0 => :close, 1 => :close, 2 => :close) }
show(:missing) { [system("no-such-program"), Process.last_status.exitstatus] }
show(:failed_exec) { exec("no-such-program") }
show(:exception) { system("sh", "-c", "kill $$", exception: true) }

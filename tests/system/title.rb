# A title may be longer than the command line, and takes nothing from the environment.
before = ENV.to_h
title = "worker #{"x" * 150}"
$0 = title
p File.read("/proc/self/cmdline").delete("\0") == title, ENV.to_h == before
Process.setproctitle("short")
p File.read("/proc/self/cmdline").split("\0").first

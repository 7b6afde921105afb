# What `Process.times` gives. It is loaded on first use, since making a Struct takes time.
Process::Tms = Struct.new(:utime, :stime, :cutime, :cstime)

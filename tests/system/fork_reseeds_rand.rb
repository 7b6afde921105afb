# Each forked worker gets its own random numbers, even if the parent has used rand.
rand
r, w = IO.pipe
4.times {
  Process.wait(fork {
                 w.puts [rand(1 << 60), Random.bytes(8).unpack1("H*"), (1..30).to_a.shuffle.join(",")].join(" ")
               })
}
w.close
p r.readlines.map(&:split).transpose.map { |column| column.uniq.size }

# A signal stops a loop that calls nothing, with its locals intact and no frame of the VM's own in the backtrace.
def spin
  rounds = 0
  half = 0.0
  while true
    Process.kill("INT", Process.pid) if rounds == 5_000
    half += 0.5
    rounds += 1
  end
rescue Interrupt => e
  p rounds >= 5_000, (half * 2 - rounds).abs <= 1, e.backtrace_locations.map(&:label) - ["Process.kill"]
end

spin

# A Monitor starts anew with each owner, and MonitorMixin gives each object exactly one.
require "monitor"

monitor = Monitor.new
Thread.new { 3.times { monitor.enter } }.join
monitor.synchronize { monitor.synchronize { p monitor.mon_owned? } }
p monitor.mon_locked?, (monitor.exit rescue $!.message)

condition = monitor.new_cond
monitor.synchronize do
  monitor.synchronize do
    Thread.new { monitor.synchronize { condition.signal } }
    p condition.wait
  end
  p monitor.mon_owned?
end

class Guarded
  include MonitorMixin

  def initialize
    @condition = new_cond
    super
  end

  def wait_briefly = synchronize { @condition.wait(0) }
end

p Guarded.new.wait_briefly
guarded = Object.new.extend(MonitorMixin)
p((guarded.extend(MonitorMixin) rescue $!.message))
p guarded.dup.extend(MonitorMixin).mon_try_enter, guarded.mon_locked?

# builtin: true

# A lock that its owner may take again. The locking itself is native.
class Monitor
  def synchronize
    __enter
    begin
      yield
    ensure
      __exit
    end
  end
  alias mon_synchronize synchronize

  def new_cond = MonitorMixin::ConditionVariable.new(self)
end

# Gives any object a monitor of its own.
module MonitorMixin
  class ConditionVariable
    def initialize(monitor)
      @monitor, @condition = monitor, Thread::ConditionVariable.new
    end

    def wait(timeout = nil) = @monitor.mon_check_owner || @monitor.wait_for_cond(@condition, timeout)
    def wait_while = (wait while yield)
    def wait_until = (wait until yield)
    def signal = @monitor.mon_check_owner || @condition.signal
    def broadcast = @monitor.mon_check_owner || @condition.broadcast
  end

  def self.extend_object(object) = super.tap { object.__send__(:mon_initialize) }

  def mon_enter = @mon_data.enter
  def mon_exit = @mon_data.exit
  def mon_try_enter = @mon_data.try_enter
  def mon_locked? = @mon_data.mon_locked?
  def mon_owned? = @mon_data.mon_owned?
  def mon_synchronize(&) = @mon_data.synchronize(&)
  alias try_mon_enter mon_try_enter
  alias synchronize mon_synchronize

  # A subclass may ask for one before it has called `super`.
  def new_cond = (@mon_data ||= Monitor.new).new_cond

  private

  def initialize(...)
    super
    mon_initialize
  end

  # A copy of an object gets a monitor of its own, and one that `new_cond` has made is kept.
  def mon_initialize
    raise ThreadError, "already initialized" if @mon_data_owner_object_id == __id__

    @mon_data = Monitor.new if @mon_data.nil? || @mon_data_owner_object_id
    @mon_data_owner_object_id = __id__
  end

  def mon_check_owner = @mon_data.mon_check_owner
end

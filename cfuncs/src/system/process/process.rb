# This process, and waiting for its children.
module Process
  class << self
    def exit(...) = Kernel.__exit(...)
    def exit!(...) = Kernel.__exit!(...)
    def abort(...) = Kernel.__abort(...)
    def last_status = __last_child_status
    def warmup = !GC.start

    def fork(&block)
      pid = Process._fork
      return pid unless pid == 0
      Process.__run_and_exit(&block) if block
    end

    primitive

    def set_last_status(status) = Thread.__current.__set_child_status(status)

    def reap(pid)
      status = Status.__wait(pid)
      __set_last_status(status.pid == -1 ? nil : status)
    end

    def resource(name)
      name = Symbol === name ? name.name : String.try_convert(name) || (return name)
      return const_get("RLIMIT_#{name}") if name.match?(/\A[A-Z]+\z/) && const_defined?("RLIMIT_#{name}")
      raise ArgumentError, "invalid resource name: #{name}"
    end
  end

  module_function

  def ppid = __sys_getppid
  def getpgid(pid) = __sys_getpgid(pid)
  def getpgrp = __sys_getpgid(0)
  def setpgid(pid, group) = __sys_setpgid(pid, group)
  def setpgrp = __sys_setpgid(0, 0)
  def getsid(pid = nil) = __sys_getsid(pid || 0)
  def setsid = __sys_setsid
  def argv0 = Process.__first_argument
  def times = Tms.new(*Process.__usage)
  def getrlimit(resource) = Process.__limits(Process.__resource(resource))

  def setrlimit(resource, soft, hard = soft)
    Process.__limits(Process.__resource(resource), __as_integer(soft), __as_integer(hard)) && nil
  end

  def wait(pid = -1, flags = 0)
    status = Status.__wait(pid, flags)
    raise Errno::ECHILD if status&.pid == -1

    Process.__set_last_status(status)&.pid
  end
  alias waitpid wait

  def wait2(pid = -1, flags = 0) = (pid = Process.__wait(pid, flags)) && [pid, $?]
  alias waitpid2 wait2

  def waitall
    all = []
    all << Process.__wait2 while true
  rescue Errno::ECHILD
    all
  end

  def detach(pid)
    pid = __as_int(pid)
    Waiter.start { Process.__reap(pid) || Status.__allocate.__hold(pid, 0) }.tap { it[:pid] = pid }
  end

  def kill(signal, pid, *pids)
    name = signal.to_s if Symbol === signal || String === signal
    number = name&.start_with?("-") ? -Signal.__number(name[1..]) : Signal.__number(signal)
    [pid, *pids].map { number < 0 ? __sys_kill(-__as_int(it), -number) : __sys_kill(it, number) }
    Thread.__pass
    pids.size + 1
  end

  def daemon(keeps_folder = nil, keeps_streams = nil)
    [keeps_folder, keeps_streams].zip(%w[nochdir noclose]) { |flag, name| __as_flag(flag, name) unless flag.nil? }
    2.times do |step|
      Kernel.exit!(0) unless Process._fork == 0
      __sys_setsid if step == 0
    end
    Dir.chdir("/") unless keeps_folder
    File.open(File::NULL, "r+") { |null| 3.times { __sys_dup2(null.fileno, it) } } unless keeps_streams
    0
  end

  class Waiter < Thread
    def pid = self[:pid]
  end

  class Status
    def self.wait(pid = -1, flags = 0)
      pid = __as_int(pid)
      flags = __as_int(flags || 0)
      scheduler = __scheduler_with(:process_wait) if flags & WNOHANG == 0
      if scheduler
        status = scheduler.process_wait(pid, flags)
        return status if Status === status

        raise TypeError, "wrong argument type #{status.class} (expected Process::Status)"
      end

      (found = Process.__wait_for(pid, flags)) && __allocate.__hold(*found)
    rescue Errno::ECHILD
      __allocate.__hold(-1, 0)
    end

    def pid = @__pid
    def to_i = @__raw
    def ==(other) = @__raw == (Status === other ? other.to_i : other)
    def exited? = @__raw & 0x7f == 0
    def stopped? = @__raw & 0xff == 0x7f
    def signaled? = !exited? && !stopped?
    def coredump? = signaled? && @__raw & 0x80 != 0
    def exitstatus = (@__raw >> 8 & 0xff if exited?)
    def stopsig = (@__raw >> 8 & 0xff if stopped?)
    def termsig = (@__raw & 0x7f if signaled?)
    def success? = (exitstatus == 0 if exited?)
    def inspect = "#<#{self.class}: #{self}>"

    def to_s = "pid #{pid} #{__outcome}"

    primitive def outcome
      signal = stopsig || termsig or return "exit #{exitstatus}"
      name = Signal.signame(signal)
      "#{"stopped " if stopped?}#{name ? "SIG#{name} (signal #{signal})" : "signal #{signal}"}#{" (core dumped)" if coredump?}"
    end

    primitive def hold(pid, raw)
      @__pid, @__raw = pid, raw
      self
    end
  end

  primitive def self.first_argument = @__argv0
end

class Thread
  primitive def child_status = @__child_status
  primitive def set_child_status(status) = @__child_status = status
end

module Kernel
  primitive def last_child_status = Thread.__current.__child_status
end

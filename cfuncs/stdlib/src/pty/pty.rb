# builtin: true

# Pseudo-terminals, through Linux's `/dev/ptmx`.
require "io/console"

module PTY
  class ChildExited < RuntimeError
    attr_reader :status
  end

  # The ioctls that unlock a terminal, tell its number, and make it a session's own.
  UNLOCK = 0x4004_5431
  GET_NUMBER = 0x8004_5430
  TAKE_CONTROL = 0x540e
  private_constant :UNLOCK, :GET_NUMBER, :TAKE_CONTROL

  class << self
    def open
      ends = open_ends
      return ends unless defined?(yield)

      begin
        yield ends
      ensure
        ends.each(&:close)
      end
    end

    def check(pid, raises = false)
      status = Process.wait2(pid, Process::WNOHANG | Process::WUNTRACED)&.last
      return status unless status && raises

      state = { signaled?: "signaled", stopped?: "stopped", exited?: "exited" }.find { |test, _| status.__send__(test) }
      raise(ChildExited.new("pty - #{state[1]}: #{pid}").tap { |error| error.instance_variable_set(:@status, status) })
    rescue Errno::ECHILD
      nil
    end

    def spawn(*command)
      ends = start(command.empty? ? [ENV.fetch("SHELL", "/bin/sh")] : command)
      return ends unless defined?(yield)

      begin
        yield ends
        nil
      ensure
        Process.detach(ends[2]) unless check(ends[2])
      end
    end
    alias getpty spawn

    private

    def open_ends
      File.open("/dev/ptmx", File::RDWR | File::NOCTTY) do |multiplexer|
        multiplexer.ioctl(UNLOCK, [0].pack("i"))
        multiplexer.ioctl(GET_NUMBER, number = [0].pack("i"))
        terminal = File.open("/dev/pts/#{number.unpack1("i")}", File::RDWR | File::NOCTTY)
        terminal.chmod(0o600)
        [view(IO, multiplexer, "r+", "masterpty:#{terminal.path}"), terminal].each { |io| io.sync = true }
      end
    end

    # A stream of its own for the same device.
    def view(type, io, mode, path)
      copy = io.dup
      copy.autoclose = false
      type.for_fd(copy.fileno, mode, path:)
    end

    def start(command)
      open_ends => [master, terminal]
      pid = run_on(terminal, command)
      [view(File, master, "r", terminal.path), view(File, master, "w", terminal.path).tap { |io| io.sync = true }, pid]
    ensure
      [master, terminal].compact.each(&:close)
    end

    # The pipe closes when the command starts, or else carries the error.
    def run_on(terminal, command)
      IO.pipe do |failures, report|
        pid = fork { become(terminal, command, report) }
        report.close
        failure = failures.binmode.read
        return pid if failure.empty?

        Process.wait(pid)
        raise Marshal.load(failure) # rubocop:disable Security/MarshalLoad -- it is from our own child
      end
    end

    def become(terminal, command, report)
      Process.setsid
      terminal.ioctl(TAKE_CONTROL, 0)
      options = Hash === command.last ? command.pop : {}
      exec(*command, in: terminal, out: terminal, err: terminal, **options)
    rescue StandardError => error
      report.write(Marshal.dump(error))
    ensure
      exit!(127)
    end
  end

  private

  def spawn(...) = PTY.spawn(...)
  alias getpty spawn
end

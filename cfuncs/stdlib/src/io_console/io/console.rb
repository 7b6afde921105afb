# Controlling a terminal, through Linux's ioctls.
require "stringio"

class IO
  # A terminal's settings.
  class ConsoleMode
    VERSION = "0.8.2"
    GET, SET, LAYOUT = 0x5401, 0x5402, "L4C20"
    INPUT, OUTPUT, CONTROL, LOCAL, TIME, MINIMUM = 0, 1, 2, 3, 10, 11
    BRKINT, ICRNL, IXON, INPUT_PROCESSING = 0x2, 0x100, 0x400, 0x15eb
    ISIG, ICANON, ECHO, ECHOE_AND_K, ECHONL, IEXTEN, OPOST, CS8, PARENB = 0x1, 0x2, 0x8, 0x30, 0x40, 0x8000, 0x1, 0x30, 0x100
    private_constant(*constants - [:VERSION])

    def initialize(io) = @fields = "".b.tap { io.ioctl(GET, it) }.unpack(LAYOUT)
    def initialize_copy(_) = @fields = @fields.dup
    def apply(io) = io.ioctl(SET, @fields.pack(LAYOUT))
    def echo? = @fields[LOCAL].anybits?(ECHO)
    def raw(**) = dup.raw!(**)

    def echo=(is_on)
      change(LOCAL, ECHO, is_on)
    end

    def raw!(min: nil, time: nil, intr: nil)
      change(INPUT, INPUT_PROCESSING, false).change(INPUT, BRKINT, intr).change(OUTPUT, OPOST, intr)
      change(LOCAL, ICANON | ECHO | ECHOE_AND_K | ECHONL | IEXTEN, false).change(LOCAL, ISIG, intr)
      @fields[MINIMUM], @fields[TIME] = min || (time ? 0 : 1), ((time || 0) * 10).to_i
      change(CONTROL, PARENB, false).change(CONTROL, CS8, true)
    end

    def cooked!
      change(INPUT, BRKINT | ICRNL | IXON, true).change(OUTPUT, OPOST, true)
      change(LOCAL, ISIG | ICANON | ECHO | ECHOE_AND_K | ECHONL | IEXTEN, true)
    end

    protected def change(field, bits, is_on) = tap { is_on ? @fields[field] |= bits : @fields[field] &= ~bits }
  end

  def self.console(*call)
    return @console = @console&.close if call == [:close]
    @console = File.open("/dev/tty", "r+").tap { it.sync = true } if @console.nil? || @console.closed?
    call.empty? ? @console : @console.public_send(*call)
  rescue Errno::ENXIO, Errno::ENOENT
    nil
  end

  def console_mode = ConsoleMode.new(self)

  def console_mode=(mode)
    mode.apply(self)
  end

  def raw(**, &) = in_console_mode(console_mode.raw!(**), &)
  def cooked(&) = in_console_mode(console_mode.cooked!, &)
  def noecho(&) = in_console_mode(console_mode.tap { it.echo = false }, &)
  def raw!(**) = tap { console_mode.raw!(**).apply(self) }
  def cooked! = tap { console_mode.cooked!.apply(self) }
  def echo? = console_mode.echo?

  def echo=(is_on)
    console_mode.tap { it.echo = is_on }.apply(self)
  end

  def getch(**options) = raw(**options) { getc if !options[:time] || options[:min]&.positive? || wait_readable(options[:time]) }

  def getpass(prompt = nil)
    screen = equal?($stdin) ? $stderr : self
    screen.print(prompt) if prompt
    screen.flush
    noecho(&:gets)&.chomp.tap { screen.puts }
  end

  def winsize = "".b.tap { ioctl(0x5413, it) }.unpack("S2")

  def winsize=(size)
    raise ArgumentError, "wrong number of arguments (given #{size.size}, expected 2 or 4)" unless [2, 4].include?(size.size)
    ioctl(0x5414, [*size, 0, 0].pack("S4"))
  end

  { iflush: 0, oflush: 1, ioflush: 2 }.each { |name, queue| define_method(name) { tap { ioctl(0x540b, queue) if tty? } } }

  { cursor_up: "AB", cursor_down: "BA", cursor_right: "CD", cursor_left: "DC", scroll_forward: "ST", scroll_backward: "TS" }
    .each { |name, codes| define_method(name) { |count| count == 0 ? self : self << "\e[#{count.abs}#{codes[count < 0 ? 1 : 0]}" } }

  def beep = self << "\a"
  def goto(row, column) = self << "\e[#{row + 1};#{column + 1}H"
  def goto_column(column) = self << "\e[#{column + 1}G"
  def erase_line(mode) = self << "\e[#{mode}K"
  def erase_screen(mode) = self << "\e[#{mode}J"
  def clear_screen = erase_screen(2).goto(0, 0)
  def cursor = raw { (self << "\e[6n").flush.gets("R")&.scan(/\d+/)&.last(2)&.map { it.to_i - 1 } }
  def ttyname = (File.readlink("/proc/self/fd/#{fileno}") if tty?)

  def cursor=(place)
    goto(*place)
  end

  private def in_console_mode(mode)
    before = console_mode
    begin
      mode.apply(self)
      yield self
    ensure
      before.apply(self)
    end
  end
end

class StringIO
  def getch(*) = getc

  def getpass(prompt = nil)
    print(prompt) if prompt
    gets&.chomp.tap { puts }
  end
end

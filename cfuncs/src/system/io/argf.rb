# The files that the command line names, or else standard input, read as one stream. The class is `ARGF.class`.
class << ARGF
  include Enumerable

  def initialize(*paths) = @__paths = paths
  def argv = @__paths ||= ARGV
  def to_s = "ARGF"
  alias inspect to_s
  def file = (__open_next; @__file || $stdin)
  def to_io = __file.to_io
  def filename = (__open_next; @__path || "-")
  alias path filename
  def lineno = @__lineno || 0
  def inplace_mode = @__suffix
  def binmode? = !!@__is_binary
  def closed? = __file.closed?

  def external_encoding
    @__is_binary ? Encoding::BINARY : @__encodings ? __file.external_encoding : Encoding.default_external
  end

  def internal_encoding = @__encodings ? __file.internal_encoding : Encoding.default_internal
  def fileno = __current("no stream").fileno
  alias to_i fileno
  def pos = __current("no stream to tell").pos
  alias tell pos
  def seek(*) = __current("no stream to seek").seek(*)
  def readchar = __getc || __at_end
  def readbyte = __getbyte || __at_end
  def getc = __first_of(&:getc)
  def getbyte = __first_of(&:getbyte)
  def to_write_io = __output
  def write(*) = __output.write(*)
  def puts(*) = __output.puts(*)
  def print(*) = __output.print(*)
  def printf(*) = __output.printf(*)
  def putc(character) = __output.putc(character)
  def <<(text) = __output << text && self

  def lineno=(number)
    $. = @__lineno = __as_long(number)
  end

  def pos=(position)
    __current("no stream to set position").pos = position
  end

  def inplace_mode=(suffix)
    @__suffix = suffix && -suffix
  end

  def binmode
    @__is_binary = true
    self
  end

  def set_encoding(*args)
    __current("no stream to set encoding").set_encoding(*@__encodings = args)
    self
  end

  def rewind
    file = __current("no stream to rewind")
    self.lineno = __lineno - file.lineno
    file.rewind
  end

  def eof?
    __open_next
    __file.eof?
  end
  alias eof eof?

  def skip
    __finish_file if @__is_open
    self
  end

  def close
    __open_next
    __skip
    @__lineno = 0 if __argv.empty?
    self
  end

  specials def gets(*, **)
    line = __first_of { it.gets(*, **) }
    self.lineno = __lineno + 1 if line
    $_ = line
  end

  specials def readline(*, **) = __gets(*, **) || __at_end
  def readlines(*, **) = __each_line(*, **).to_a
  alias to_a readlines

  def each_line(*, **)
    return __enumerator(:each_line, *, **) unless defined?(yield)
    while (line = __first_of { it.gets(*, **) })
      self.lineno = __lineno + 1
      yield line
    end
    self
  end
  alias each each_line

  def each_byte(&block) = block ? __each_of(:getbyte, &block) : __enumerator(:each_byte)
  def each_char(&block) = block ? __each_of(:getc, &block) : __enumerator(:each_char)
  def each_codepoint = defined?(yield) ? __each_of(:getc) { yield it.ord } : __enumerator(:each_codepoint)

  def read(length = nil, buffer = nil)
    all = buffer && __as_string(buffer).clear
    while __open_next
      part = @__file.read(length && length - (all&.bytesize || 0))
      all = all && part ? all << part : all || part
      break if length && all&.bytesize == length
      __finish_file
    end
    all
  end

  def readpartial(length, buffer = nil) = __read_part(buffer, true) { it.readpartial(length, buffer) }

  def read_nonblock(length, buffer = nil, exception: true)
    __as_flag(exception, "exception")
    __read_part(buffer, exception) { it.read_nonblock(length, buffer, exception:) }
  end

  primitive

  def at_end = raise(EOFError, "end of file reached")
  def current(complaint) = __open_next ? @__file : raise(ArgumentError, complaint)
  def output = @__output || raise(IOError, "not opened for writing")

  def each_of(reader)
    while (item = __first_of(&reader))
      yield item
    end
    self
  end

  def first_of
    while __open_next
      found = yield(@__file) and return found
      __finish_file
    end
  end

  def read_part(buffer, raises)
    buffer&.clear
    if __open_next
      begin
        part = yield(@__file) and return part
      rescue EOFError
      end
      __finish_file
      return buffer || "" unless __argv.empty?
    end
    __at_end if raises
  end

  # Tells whether there is a file to read.
  def open_next
    return true if @__is_open
    return false if __argv.empty? && @__file
    @__path = __argv.empty? ? "-" : File.path(__argv.shift)
    @__file = @__path == "-" ? $stdin : File.new(@__path)
    __edit_in_place if @__suffix && @__path != "-"
    @__file.binmode if @__is_binary
    @__file.set_encoding(*@__encodings) if @__encodings
    @__is_open = true
  end

  def edit_in_place
    @__suffix.empty? ? File.unlink(@__path) : File.rename(@__path, @__path + @__suffix)
    $stdout = @__output = File.new(@__path, "w", @__file.stat.mode)
  end

  def finish_file
    @__is_open = false
    @__file.close unless @__path == "-"
    return unless @__output
    @__output.close
    $stdout, @__output = STDOUT, nil
  end
end

module Kernel
  module_function

  specials def gets(*, **) = ARGF.gets(*, **)
  specials def readline(*, **) = ARGF.readline(*, **)
  def readlines(*, **) = ARGF.readlines(*, **)

  # What the flags -a, -l, -n, -p and -s ask for, apart from the loop.
  primitive def apply_switches(letters)
    %w[a l p].each { Kernel.__set_global("$-#{it}", letters.include?(it)) }
    $\ = $/ if letters.include?("l")
    while letters.include?("s") && ARGV.first&.match?(/\A-./) && (switch = ARGV.shift) != "--"
      name, value = switch[1..].split("=", 2)
      Kernel.__set_global("$#{name.tr("-", "_")}", value || true)
    end
  end
end

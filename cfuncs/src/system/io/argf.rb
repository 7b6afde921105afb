# The files that the command line names, or else standard input, read as one stream. The class is `ARGF.class`.
class << ARGF
  include Enumerable

  def initialize(*paths) = @__paths = paths
  def initialize_copy(source) = @__paths = source.__argv.dup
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
    return Encoding::BINARY if @__is_binary

    @__file && !@__file.closed? || @__encodings ? __file.external_encoding : Encoding.default_external
  end

  def internal_encoding = @__file ? @__file.internal_encoding : Encoding.default_external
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
    @__lineno = __as_long(number)
    $. = @__lineno if equal?($<)
  end

  def pos=(position)
    __current("no stream to set position").pos = position
  end

  def inplace_mode=(suffix)
    @__suffix = suffix ? -__as_suffix(suffix) : nil
  end

  def binmode
    @__is_binary = true
    @__file.binmode if @__is_open
    self
  end

  def set_encoding(*args)
    __current("no stream to set encoding").set_encoding(*@__encodings = args)
    self
  end

  def rewind
    file = __current("no stream to rewind")
    @__lineno = __lineno - file.lineno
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

  def gets(*, **) = $_ = __next_line(*, **)
  def readline(*, **) = __gets(*, **) || __at_end

  def readlines(*args, **)
    __refuse_empty_lines(args, "readlines")
    lines = []
    while (line = __next_line(*args, **))
      lines << line
    end
    lines
  end
  alias to_a readlines

  def each_line(*args, **)
    return __enumerator(:each_line, *args, **) unless defined?(yield)

    __refuse_empty_lines(args, "each_line")
    while (line = __next_line(*args, **))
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

  def as_suffix(given)
    suffix = __as_string(given)
    suffix = suffix.encode(Encoding::UTF_8) unless suffix.encoding.ascii_compatible?
    suffix.b.include?("\0") ? raise(ArgumentError, "string contains null byte") : suffix
  end

  def refuse_empty_lines(args, name)
    raise ArgumentError, "invalid limit: 0 for #{name}" if 0.equal?(args.last)
  end

  def next_line(*args, **options)
    while __open_next
      if (line = @__file.gets(*args, **options))
        @__lineno = __lineno + 1
        $. = @__lineno if equal?($<)
        return line
      end
      __finish_file
    end
  end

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
    until @__is_open
      return false if __argv.empty? && @__path

      is_named = !__argv.empty?
      @__path = is_named ? File.path(__argv.shift) : "-"
      @__is_open = @__path == "-" ? __open_standard_input(is_named) : __open_file
    end
    true
  end

  def open_standard_input(is_named)
    warn("Can't do inplace edit for stdio#{"; skipping" if is_named}", uplevel: 0) if @__suffix
    __read_from($stdin) unless @__suffix && is_named
  end

  def open_file
    file = File.new(@__path)
    return __read_from(file) if !@__suffix || __edit_in_place(file)

    file.close
  end

  def read_from(file)
    file.binmode if @__is_binary
    file.set_encoding(*@__encodings) if @__encodings
    @__file = file
  end

  # Sends standard output to a new file at the same path. It is false if the old one cannot be moved away.
  def edit_in_place(file)
    backup = @__path + @__suffix
    begin
      @__suffix.empty? ? File.unlink(@__path) : File.rename(@__path, backup)
    rescue SystemCallError => error
      action = @__suffix.empty? ? "remove #{@__path}" : "rename #{@__path} to #{backup}"
      warn("Can't #{action}: #{SystemCallError.new(error.errno).message}, skipping file", uplevel: 0)
      return false
    end
    @__output&.close
    $stdout = @__output = File.new(@__path, "w")
    @__output.chmod(file.stat.mode)
  end

  def finish_file
    @__is_open = false
    @__file.close unless @__path == "-"
    return unless @__output && __argv.empty?

    @__output.close
    $stdout = STDOUT if $stdout.equal?(@__output)
    @__output = nil
  end
end

module Kernel
  module_function

  def gets(*, **) = ARGF.gets(*, **)
  def readline(*, **) = ARGF.readline(*, **)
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

# builtin: true
# The methods of StringIO that yield, and the loading of its dumps.

class StringIO
  include Enumerable

  VERSION = "3.2.0".freeze
  MAX_LENGTH = (2**63) - 1

  def self.open(*args, **options)
    stream = allocate
    stream.__send__(:initialize, *args, **options)
    return stream unless defined?(yield)

    begin
      yield stream
    ensure
      stream.__discard
    end
  end

  def each_line(*args, chomp: false, **)
    return __enumerator(:each_line, *args, chomp:) unless defined?(yield)

    separator, limit = __line_arguments(*args)
    raise ArgumentError, "invalid limit: 0 for each_line" if limit == 0

    while (line = __next_line(separator, limit, chomp))
      yield line
    end
    self
  end
  alias each each_line

  def each_byte
    return __enumerator(:each_byte) unless defined?(yield)

    while (byte = __getbyte)
      yield byte
    end
    self
  end

  def each_char
    return __enumerator(:each_char) unless defined?(yield)

    while (character = __getc)
      yield character
    end
    self
  end

  def each_codepoint
    return __enumerator(:each_codepoint) unless defined?(yield)

    while (code = __next_codepoint)
      yield code
    end
    self
  end

  private

  # Lazuli 0.1 dumped a stream as a plain object.
  def upgrade_from_variables
    return unless defined?(@state)

    state, reads, writes = %i[@state @readable @writable].map { remove_instance_variable(it) }
    access = state["was_readable"] ? File::RDWR : File::WRONLY
    access = File::RDONLY unless state["was_writable"]
    reopen(state["string"], state["appends"] ? access | File::APPEND : access)
    set_encoding(state["encoding"]) if state["encoding"]
    self.pos = state["position"]
    self.lineno = state["line_number"]
    close_read if state["was_readable"] && !reads
    close_write if state["was_writable"] && !writes
  end
end

require "date"
require "forwardable"
require "stringio"
require "time"
require_relative "csv/conversion"
require_relative "csv/reader"
require_relative "csv/row"
require_relative "csv/shortcuts"
require_relative "csv/table"
require_relative "csv/writer"

# Reads and writes comma-separated values, on a stream or a String.
class CSV
  extend Forwardable
  include Enumerable

  VERSION = "3.3.5".freeze
  DEFAULT_OPTIONS = {
    col_sep: ",", row_sep: :auto, quote_char: '"', field_size_limit: nil, max_field_size: nil, converters: nil,
    unconverted_fields: nil, headers: false, return_headers: false, header_converters: nil, skip_blanks: false,
    skip_lines: nil, liberal_parsing: false, nil_value: nil, empty_value: "", strip: false, write_headers: nil,
    quote_empty: true, force_quotes: false, write_converters: nil, write_nil_value: nil, write_empty_value: ""
  }.freeze

  class MalformedCSVError < RuntimeError
    attr_reader :line_number
    alias lineno line_number

    def initialize(message, line_number)
      @line_number = line_number
      super("#{message} in line #{line_number}.")
    end
  end

  class InvalidEncodingError < MalformedCSVError
    attr_reader :encoding

    def initialize(encoding, line_number)
      @encoding = encoding
      super("Invalid byte sequence in #{encoding}", line_number)
    end
  end

  attr_reader :encoding

  def initialize(data, encoding: nil, internal_encoding: nil, external_encoding: nil, **options)
    raise ArgumentError, "Cannot parse nil as CSV" if data.nil?

    @options = DEFAULT_OPTIONS.merge(options)
    refuse_unknown(options.keys - DEFAULT_OPTIONS.keys) if @options.size > DEFAULT_OPTIONS.size
    @options[:encoding] = encoding
    @options[:max_field_size] ||= @options[:field_size_limit]&.pred
    @io = String === data ? StringIO.new(in_encoding(data, encoding)) : data
    @encoding = encoding_of_stream || Encoding.find(internal_encoding || encoding || external_encoding || "external")
    writer if @options[:write_headers]
  end

  def col_sep = @options[:col_sep]&.encode(@encoding)
  def quote_char = @options[:quote_char]&.encode(@encoding)
  def row_sep = reader.splitter.row_sep
  def max_field_size = @options[:max_field_size]
  def field_size_limit = max_field_size&.succ
  def skip_lines = @options[:skip_lines]
  def converters = conversion.to_a
  def header_converters = header_conversion.to_a
  def convert(name = nil, &block) = conversion.add(name || block)
  def header_convert(name = nil, &block) = header_conversion.add(name || block)
  def header_row? = reader.header_row?
  def lineno = (@writer || @reader&.splitter)&.lineno || 0
  def line = @reader&.splitter&.line

  %i[unconverted_fields return_headers write_headers skip_blanks force_quotes].each do |name|
    define_method(:"#{name}?") { @options[name] }
  end
  def liberal_parsing? = @options[:liberal_parsing] ? true : false

  # True while they are still to be read.
  def headers
    return @writer.headers if @writer

    reader.headers || true if @options[:headers]
  end

  def shift = reader.shift
  alias gets shift
  alias readline shift

  def each
    return to_enum(__method__) unless block_given?

    while (row = shift)
      yield row
    end
  end

  def read
    rows = to_a
    @options[:headers] ? Table.new(rows, headers: reader.headers) : rows
  end
  alias readlines read

  def <<(row)
    writer << row
    self
  end
  alias add_row <<
  alias puts <<

  def eof? = @reader ? @reader.splitter.eof? : @io.eof?
  alias eof eof?

  def rewind
    @reader = nil
    @writer&.rewind
    @io.rewind
  end

  def_delegators :@io, :binmode, :close, :close_read, :close_write, :closed?, :external_encoding, :fcntl, :fileno,
                 :flush, :fsync, :internal_encoding, :isatty, :pid, :pos, :pos=, :reopen, :seek, :string, :sync, :sync=,
                 :tell, :truncate, :tty?

  %i[flock ioctl stat to_i].each do |name|
    define_method(name) do |*arguments|
      @io.respond_to?(name) ? @io.public_send(name, *arguments) : raise(NotImplementedError)
    end
  end

  def binmode? = @io.respond_to?(:binmode?) && @io.binmode?
  def path = (@io.path if @io.respond_to?(:path))
  def to_io = @io.respond_to?(:to_io) ? @io.to_io : @io

  def inspect
    kind = { $stdin => "$stdin", $stdout => "$stdout", $stderr => "$stderr" }.fetch(@io, @io.class)
    shown = { io_path: path, lineno:, col_sep:, row_sep:, quote_char:, skip_blanks: skip_blanks?,
              liberal_parsing: liberal_parsing?, headers: }
    words = shown.filter_map { |name, value| "#{name}:#{value.inspect}" if value }
    "#<#{self.class} io_type:#{kind} #{words.insert(path ? 1 : 0, "encoding:#{@encoding}").join(" ")}>"
  end

  # Values between tabs.
  class TSV < CSV
    def initialize(data, col_sep: "\t", **options) = super
  end

  private

  def reader = @reader ||= Reader.new(@io, @encoding, @options, conversion, header_conversion)
  def writer = @writer ||= Writer.new(@io, @encoding, @options, header_conversion)

  def conversion
    @conversion ||= Conversion.new(Converters, @options[:converters], **@options.slice(:nil_value, :empty_value))
  end

  def header_conversion
    @header_conversion ||= Conversion.new(HeaderConverters, @options[:header_converters], skips_nil: true)
  end

  def refuse_unknown(names)
    raise ArgumentError, "unknown keyword#{"s" unless names.one?}: #{names.map(&:inspect).join(", ")}"
  end

  # `encoding` says what the bytes are, and after a colon what to convert them to.
  def in_encoding(text, encoding)
    return text unless encoding

    actual, wanted = encoding.to_s.split(":", 2)
    return text.encode(wanted, actual) if wanted

    text.encoding == Encoding.find(actual) ? text : text.dup.force_encoding(actual)
  end

  def encoding_of_stream
    return unless @io.respond_to?(:external_encoding)

    (@io.internal_encoding if @io.respond_to?(:internal_encoding)) || @io.external_encoding
  end
end

def CSV(...) = CSV.instance(...) # rubocop:disable Naming/MethodName

class Array
  def to_csv(**options) = CSV.generate_line(self, **options)
end

class String
  def parse_csv(**options) = CSV.parse_line(self, **options)
end

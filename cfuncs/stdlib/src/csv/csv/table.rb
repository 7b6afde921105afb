class CSV
  # Rows with headers. Its mode says whether a key names a row or a column; at first, a number names a row.
  class Table
    include Enumerable

    attr_reader :mode

    def initialize(rows, headers: nil)
      @table = rows
      @headers = headers || rows.first&.headers || []
      @mode = :col_or_row
    end

    %i[col row col_or_row].each do |mode|
      define_method(:"by_#{mode}!") { tap { @mode = mode } }
      define_method(:"by_#{mode}") { self.class.new(@table.dup, headers:).public_send(:"by_#{mode}!") }
    end

    def size = @table.size
    alias length size
    def empty? = @table.empty?
    def headers = @table.first&.headers || @headers.dup
    def [](key) = row_key?(key) ? @table[key] : @table.map { |row| row[key] }
    def dig(key, *rest) = [self[key]].dig(0, *rest)
    def push(*rows) = rows.inject(self, :<<)
    def <<(row) = tap { @table << as_row(row) }
    def ==(other) = @table == (Table === other ? other.table : other)
    def to_a = [headers, *@table.reject(&:header_row?).map(&:fields)]

    def values_at(*keys)
      return @table.values_at(*keys) if keys.all? { |key| row_key?(Range === key ? key.begin || key.end : key) }

      @table.map { |row| row.values_at(*keys) }
    end

    def []=(key, value)
      row_key?(key) ? @table[key] = as_row(value) : set_column(key, value)
    end

    def delete(key, *more)
      deleted = [key, *more].map { |one| row_key?(one) ? @table.delete_at(one) : delete_column(one) }
      more.empty? ? deleted.first : deleted
    end

    def delete_if(&block)
      return enum_for(__method__) { @mode == :col ? headers.size : size } unless block

      if @mode == :col
        headers.each do |header|
          delete(header) if yield [header, self[header]]
        end
      else
        @table.delete_if(&block)
      end
      self
    end

    def each(&block)
      return enum_for(__method__) { @mode == :col ? headers.size : size } unless block

      @mode == :col ? headers.each_with_index { |header, index| yield [header, self[index]] } : @table.each(&block)
      self
    end

    # A negative limit counts from the end, where -1 is all.
    def to_csv(write_headers: true, limit: nil, **options)
      limit = [size + 1 + limit, 0].max if limit&.negative?
      rows = @table.first(limit || size).reject(&:header_row?).map(&:fields)
      (write_headers ? [headers, *rows] : rows).map { |fields| CSV.generate_line(fields, **options) }.join
    end
    alias to_s to_csv

    def inspect = "#<#{self.class} mode:#{@mode} row_count:#{to_a.size}>\n#{to_csv(limit: 5).encode(Encoding::UTF_8)}"

    protected

    attr_reader :table

    private

    def row_key?(key) = @mode == :row || (@mode == :col_or_row && (Integer === key || Range === key))
    def as_row(row) = Array === row ? Row.new(headers, row) : row

    def set_column(key, value)
      @headers |= [key] unless Integer === key
      @table.each_with_index do |row, index|
        field = Array === value ? value[index] : value
        row[key] = row.header_row? ? key : field
      end
    end

    def delete_column(key)
      @headers = @headers.reject.with_index { |header, index| key == (Integer === key ? index : header) }
      @table.map { |row| row.delete(key).last }
    end
  end
end

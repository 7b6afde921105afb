class CSV
  # Fields with their headers. A field is reached by its index, or by its header and perhaps the index to look from.
  class Row
    include Enumerable

    def initialize(headers, fields, header_row = false)
      @header_row = header_row
      @row = Array.new([headers.size, fields.size].max) do |index|
        header = headers[index]
        [String === header ? header.freeze : header, fields[index]]
      end
    end

    def initialize_copy(source)
      super
      @row = @row.map(&:dup)
    end

    def header_row? = @header_row
    def field_row? = !@header_row
    def size = @row.size
    alias length size
    def empty? = @row.empty?
    def headers = @row.map(&:first)
    def field?(value) = fields.include?(value)
    def index(header, from = 0) = (from...size).find { |at| @row[at][0] == header }
    def header?(header) = @row.any? { |pair| pair[0] == header }
    alias has_key? header?
    alias include? header?
    alias key? header?
    alias member? header?

    def field(key, from = 0)
      case key
      when Integer then @row[key]&.last
      when Range then @row[key]&.map(&:last)
      else (from == 0 ? @row : @row.drop(from)).assoc(key)&.last
      end
    end
    alias [] field

    def fetch(header, *default)
      raise ArgumentError, "Too many arguments" if default.size > 1
      return @row.assoc(header).last if header?(header)
      return yield header if block_given?

      default.fetch(0) { raise KeyError, "key not found: #{header}" }
    end

    def []=(*key, value)
      at = Integer === key.first ? key.first : index(*key)
      if at
        @row << [nil, nil] while size <= at
        @row[at][1] = value
      else
        @row << [key.first, value]
      end
    end

    # Takes a header and a field as an Array or a Hash, or else a field alone.
    def <<(item)
      item = item.first if Hash === item && item.size == 1
      @row << (Array === item && item.size == 2 ? item : [nil, item])
      self
    end

    def push(*items) = items.inject(self, :<<)

    def delete(key, from = 0)
      at = Integer === key ? key : index(key, from)
      at ? @row.delete_at(at) : []
    end

    def delete_if(&block)
      return enum_for(__method__) { size } unless block

      @row.delete_if(&block)
      self
    end

    def fields(*keys)
      return @row.map(&:last) if keys.empty?

      keys.flat_map { |key| Range === key ? fields.values_at(indexes_of(key)) : [field(*key)] }
    end
    alias values_at fields

    def each(&block)
      return enum_for(__method__) { size } unless block

      @row.each(&block)
      self
    end
    alias each_pair each
    alias to_ary to_a

    def ==(other) = @row == (Row === other ? other.row : other)
    def to_csv(**options) = CSV.generate_line(fields, **options)
    alias to_s to_csv
    def deconstruct = fields
    def deconstruct_keys(keys) = keys ? keys.to_h { |key| [key, self[key]] } : to_h
    def dig(key, *rest) = [field(key)].dig(0, *rest)

    # Of two fields with one header, the first counts.
    def to_h
      @row.each_with_object({}) do |(header, value), hash|
        header, value = yield header, value if block_given?
        hash[header] = value unless hash.key?(header)
      end
    end
    alias to_hash to_h

    def inspect
      pairs = @row.map { |header, value| " #{Symbol === header ? header : header.inspect}:#{value.inspect}" }
      "#<#{self.class}#{pairs.join}>"
    end

    protected

    attr_reader :row

    private

    def indexes_of(range)
      ends = [range.begin, range.end].map { |key| key.nil? || Integer === key ? key : index(key) }
      Range.new(*ends, range.exclude_end?)
    end
  end
end

# Enumerators that are made of others, or of arithmetic.
module Enumerable
  def chain(*others)
    chain = Enumerator::Chain.new(self, *others)
    Enumerator::Lazy === self ? chain.lazy : chain
  end
end

class Enumerator
  def self.product(*factors, **keywords, &block)
    raise ArgumentError, "unknown keywords: #{keywords.keys.map(&:inspect).join(", ")}" unless keywords.empty?
    product = Product.new(*factors)
    block ? product.each(&block) && nil : product
  end

  primitive def describe_parts(parts)
    return "#<#{self.class}: uninitialized>" unless parts
    __inspect_once("#<#{self.class}: ...>") { "#<#{self.class}: #{parts.inspect}>" }
  end

  class Chain < Enumerator
    def initialize(*parts)
      @__parts, @__started = parts, 0
      self
    end

    def each(*args, &block)
      return args.empty? ? self : __enumerator(:each, *args) unless block
      @__parts.each_with_index do |part, index|
        @__started = index + 1
        part.each(*args, &block)
      end
      self
    end

    def size
      @__parts.inject(0) do |total, part|
        size = part.size if part.respond_to?(:size)
        Integer === size ? total + size : (return size)
      end
    end

    def rewind
      @__parts.first(@__started).reverse_each { it.rewind if it.respond_to?(:rewind) }
      @__started = 0
      @__fiber = @__ahead = @__stop = nil
      self
    end

    def inspect = __describe_parts(@__parts)
  end

  class Product < Enumerator
    def initialize(*factors, **nil)
      @__factors = factors
      self
    end

    def initialize_copy(source)
      return self if equal?(source)
      super
      @__factors = source.__factors or raise ArgumentError, "uninitialized product"
      self
    end

    def each(&block)
      __combine([], block) if block
      self
    end

    def size
      sizes = @__factors.map { |factor| (factor.size if factor.respond_to?(:size)).tap { return 0 if it == 0 } }
      sizes.inject(1) do |total, size|
        return size if size == Float::INFINITY
        return unless Integer === size

        total * size
      end
    end

    def rewind
      @__factors.each { it.rewind if it.respond_to?(:rewind) }
      @__fiber = @__ahead = @__stop = nil
      self
    end

    def inspect = __describe_parts(@__factors)

    primitive def factors = @__factors

    primitive def combine(chosen, block)
      return block.call(chosen) if chosen.size == @__factors.size
      @__factors[chosen.size].each_entry { __combine([*chosen, it], block) }
    end
  end

  class ArithmeticSequence < Enumerator
    primitive def self.build(receiver, name, args, first, last, step, excludes_end)
      Enumerator.__instantiate(self).__refer_to(receiver, name, args, {}, nil).__span(first, last, step, excludes_end)
    end

    def begin = @__begin
    def end = @__end
    def step = @__step
    def exclude_end? = @__excludes_end
    def hash = __span_parts.hash
    def ==(other) = ArithmeticSequence === other && __span_parts == other.__span_parts
    alias === ==
    alias eql? ==

    def size
      return Float::INFINITY if @__end.nil?
      raise TypeError, "nil can't be coerced into #{@__end.class}" if @__begin.nil?

      @__begin.__count_steps(@__end, @__step, @__excludes_end)
    end

    def each
      return self unless defined?(yield)
      raise TypeError, "nil can't be coerced into #{@__step.class}" if @__begin.nil?
      @__begin.__each_step(@__end, @__step, @__excludes_end) { |number| yield number }
      self
    end

    def first(count = (missing = true))
      return __first_items(count) unless missing

      super() unless @__begin.nil?
    end

    def last(count = (missing = true))
      raise RangeError, "cannot get the last element of endless arithmetic sequence" if @__end.nil?
      total = __size
      return (@__begin + @__step * (total - 1) if total > 0) if missing
      raise ArgumentError, "negative array size" if (count = __as_long(count)) < 0
      ([total - count, 0].max...total).map { @__begin + @__step * it }
    end

    def inspect
      receiver = Range === @__receiver ? "(#{@__receiver.inspect})" : @__receiver.inspect
      "(#{receiver}.#{@__method}#{__describe_arguments(@__args, {})})"
    end
    alias to_s inspect

    primitive def span_parts = [@__begin, @__end, @__step, @__excludes_end]

    primitive def span(first, last, step, excludes_end)
      @__begin, @__end, @__step, @__excludes_end = first, last, step, excludes_end
      self
    end
  end
end

# Enumerators over a method of any object, or over a block that yields to a Yielder.
module Kernel
  def enum_for(name = :each, *args, **keywords, &size)
    raise TypeError, "#{name.inspect} is not a symbol nor a string" unless Symbol === name || String.try_convert(name)

    Enumerator.__allocate.__refer_to(self, name, args, keywords, size && -> { instance_exec(*args, **keywords, &size) })
  end
  alias to_enum enum_for

  # For builtins, whose `size` block needs no arguments.
  primitive def enumerator(name, *args, **keywords, &size)
    Enumerator.__allocate.__refer_to(self, name, args, keywords, size)
  end
end

class Enumerator
  include Enumerable

  class Yielder
    def initialize(&block)
      @__block = block or raise LocalJumpError, "no block given"
      self
    end

    def yield(*values, **keywords) = @__block.call(*values, **keywords)
    def to_proc = method(:<<).to_proc

    def <<(value)
      @__block.call(value)
      self
    end
  end

  class Generator
    include Enumerable

    def initialize(&body)
      @__body = body or raise LocalJumpError, "no block given"
      self
    end

    def each(*args, **keywords, &) = @__body.call(Yielder.new(&), *args, **keywords)
  end

  class Producer
    def initialize(first, step)
      @__first, @__step = first, step
    end

    def each
      value = @__first.empty? ? @__step.call : @__first[0]
      begin
        while true
          yield value
          value = @__step.call(value)
        end
      rescue StopIteration
        value
      end
    end

    def inspect = "#<Enumerator::Producer>"
  end

  def self.produce(*first, size: Float::INFINITY, &step)
    raise ArgumentError, "no block given" unless step
    raise ArgumentError, "wrong number of arguments (given #{first.size}, expected 0..1)" if first.size > 1
    Enumerator.__allocate.__refer_to(Producer.new(first, step), :each, [], {}, __checked_size(size))
  end

  primitive def self.checked_size(size)
    size.nil? || size.respond_to?(:call) || size == Float::INFINITY ? size : __as_integer(size)
  end

  def initialize(size = nil, &body)
    raise ArgumentError, "no block given" unless body
    __refer_to(Generator.new(&body), :each, [], {}, Enumerator.__checked_size(size))
  end

  def initialize_copy(source)
    raise TypeError, "can't copy execution context" if @__fiber
    super
  end

  def each(*extra, &block)
    raise ArgumentError, "uninitialized enumerator" unless @__method
    args = extra.__empty? ? @__args : @__args + extra
    # Without a splat, the compiler can inline the iterator and its block.
    if defined?(yield) && @__keywords.__empty?
      return @__receiver.__send__(@__method, &block) if args.__empty?
      return @__receiver.__send__(@__method, args.__at(0), &block) if args.__size == 1
    end
    return @__receiver.__send__(@__method, *args, **@__keywords, &block) if block
    extra.empty? ? self : dup.__refer_to(@__receiver, @__method, args, @__keywords, nil)
  end

  def size = @__size.respond_to?(:call) ? @__size.call : @__size
  def +(other) = __chain(other)

  def with_index(offset = 0)
    return __enumerator(:with_index, *(offset == 0 ? [] : [offset])) { size } unless defined?(yield)
    index = (Integer === offset ? offset : offset.nil? ? 0 : __as_integer(offset)) - 1
    return __each { |item| yield item, index += 1 } if __has_plain_each?
    each { |*values| yield values.size > 1 ? values : values[0], index += 1 }
  end

  def each_with_index(&block) = block ? __with_index(&block) : __enumerator(:each_with_index) { size }

  def with_object(memo)
    return __enumerator(:with_object, memo) { size } unless defined?(yield)
    each { |*values| yield values.size > 1 ? values : values[0], memo }
    memo
  end
  alias each_with_object with_object

  def next = (values = __next_values).size > 1 ? values : values[0]
  def peek = (values = __peek_values).size > 1 ? values : values[0]
  def peek_values = (@__ahead = @__ahead || __advance).dup

  def next_values
    values, @__ahead = @__ahead, nil
    values || __advance
  end

  def feed(value)
    raise TypeError, "feed value already set" if @__fed
    @__fed = [value]
    nil
  end

  def rewind
    @__fiber = @__ahead = @__fed = @__stop = nil
    @__receiver.rewind if Kernel === @__receiver && @__receiver.respond_to?(:rewind)
    self
  end

  def inspect
    return "#<#{self.class}: uninitialized>" unless @__method
    __inspect_once("#<#{self.class}: ...>") { "#<#{self.class}: #{__describe_call}>" }
  end

  primitive

  def refer_to(receiver, name, args, keywords, size)
    @__receiver, @__method, @__args, @__keywords, @__size = receiver, name, args, keywords, size
    self
  end

  # Whether it is known to yield one value at a time, so that nothing needs collecting.
  def has_plain_each? = __singly_yielding?(@__receiver, @__method)

  # It may never end. Other threads run in a loop only if its block was written for an open call.
  def each_item = __has_plain_each? ? each { |item| yield item } : __each_packed { |item| yield item }

  def may_split_pairs?
    (@__method == :each || @__method == :each_pair) && !(Array === @__receiver) && !(Generator === @__receiver)
  end

  def describe_call = "#{@__receiver.inspect}:#{@__method}#{__describe_arguments(@__args, @__keywords)}"

  def describe_arguments(args, keywords)
    if keywords.empty? && Hash === args.last && args.last.any? && args.last.keys.all?(Symbol)
      args, keywords = args[0...-1], args.last
    end
    shown = args.map(&:inspect)
    shown << keywords.inspect[1...-1] unless keywords.empty?
    "(#{shown.join(", ")})" unless shown.empty?
  end

  def inspect_once(if_recursive)
    open = (Thread.__current.__locals[:__enumerators_being_inspected__] ||= {}.compare_by_identity)
    return if_recursive if open.key?(self)
    begin
      open[self] = true
      yield
    ensure
      open.delete(self)
      Thread.__current.__locals.delete(:__enumerators_being_inspected__) if open.empty?
    end
  end

  def advance
    unless @__stop
      @__fiber = __new_fiber unless @__fiber&.__alive?
      values = @__fiber.__resume
      return values unless @__stop
      @__fiber = nil
    end
    raise StopIteration.new("iteration reached an end").__ending_with(@__stop[0])
  end

  def new_fiber
    Fiber.new(blocking: true) do
      result = each do |*values|
        Fiber.__yield(values)
        fed, @__fed = @__fed, nil
        fed && fed[0]
      end
      @__stop = [result]
    end
  end
end

class StopIteration < IndexError
  primitive def ending_with(result)
    @__result = result
    self
  end
end

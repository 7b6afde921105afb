# Lazy enumerators. Each step is a block that gets a Proc to pass its values to, and runs the step before it.
module Enumerable
  def lazy
    size = -> { self.size if respond_to?(:size) }
    Enumerator::Lazy.__allocate.__refer_to(self, :each, [], {}, size).__labelled(self, nil, [])
  end
end

class Enumerator
  class Lazy < Enumerator
    def initialize(source, size = nil, &step)
      raise ArgumentError, "tried to call lazy new without a block" unless step
      generator = Generator.new { |yielder, *args| source.each(*args) { |*values| step.call(yielder, *values) } }
      __refer_to(generator, :each, [], {}, size).__labelled(source, :each, [])
    end

    def lazy = self
    def force(*) = to_a(*)
    def eager = Enumerator.__allocate.__refer_to(self, :each, [], {}, -> { size })

    def to_enum(name = :each, *args, **keywords, &size)
      receiver = Lazy.instance_method(name).owner == Lazy && name != :each ? eager : self if Lazy.method_defined?(name)
      measure = size && -> { instance_exec(*args, &size) }
      Lazy.__allocate.__refer_to(receiver || self, name, args, keywords, measure).__labelled(self, name, args)
    end
    alias enum_for to_enum

    def map(&block)
      __step(:map, block, -> { size }) { |out, args| each(*args) { |*values| out.call(block.call(*values)) } }
    end
    alias collect map

    def select(&block) = __each_step(:select, block) { |out, item| out.call(item) if block.call(item) }
    alias filter select
    alias find_all select
    def reject(&block) = __each_step(:reject, block) { |out, item| out.call(item) unless block.call(item) }
    def compact = __each_step(:compact, true) { |out, item| out.call(item) unless nil.equal?(item) }
    def grep(pattern, &block) = __matching(:grep, pattern, true, block)
    def grep_v(pattern, &block) = __matching(:grep_v, pattern, false, block)

    def filter_map(&block)
      __step(:filter_map, block) do |out, args|
        each(*args) { |*values| (result = block.call(*values)) && out.call(result) }
      end
    end

    def flat_map(&block)
      __step(:flat_map, block) do |out, args|
        each(*args) do |*values|
          result = block.call(*values)
          items = result.respond_to?(:force) && result.respond_to?(:each) ? result : Array.try_convert(result)
          items ? items.each { |*inner| out.call(*inner) } : out.call(result)
        end
      end
    end
    alias collect_concat flat_map

    def take(count)
      raise ArgumentError, "attempt to take negative size" if (count = __as_long(count)) < 0
      __step(:take, true, -> { (total = size) && [total, count].min }, [count]) do |out, args|
        left = count
        next if left == 0
        __each_packed(*args) do |item|
          out.call(item)
          break if (left -= 1) == 0
        end
      end
    end

    def take_while(&block)
      __step(:take_while, block) do |out, args|
        each(*args) { |*values| block.call(*values) ? out.call(__packed(values)) : break }
      end
    end

    def drop(count)
      raise ArgumentError, "attempt to drop negative size" if (count = __as_long(count)) < 0
      __step(:drop, true, -> { (total = size) && [total - count, 0].max }, [count]) do |out, args|
        left = count
        __each_packed(*args) { |item| left > 0 ? left -= 1 : out.call(item) }
      end
    end

    def drop_while(&block)
      __step(:drop_while, block) do |out, args|
        has_begun = false
        each(*args) { |*values| out.call(__packed(values)) if has_begun ||= !block.call(*values) }
      end
    end

    def uniq(&block)
      __step(:uniq, true) do |out, args|
        seen = {}
        __each_packed(*args) do |item|
          next if seen.key?(key = block ? block.call(item) : item)
          seen[key] = true
          out.call(item)
        end
      end
    end

    def zip(*others, &block)
      return super if block
      arrays = others.map { Array.try_convert(it) }
      stranger = others.zip(arrays).find { |other, array| !array && !other.respond_to?(:each) }
      raise TypeError, "wrong argument type #{stranger[0].class} (must respond to :each)" if stranger
      __step(:zip, true, -> { size }, others) do |out, args|
        index, sources = -1, arrays.all? ? nil : others.map { it.to_enum }
        __each_packed(*args) do |item|
          index += 1
          out.call([item, *(sources ? sources.map { __next_or_nil(it) } : arrays.map { it[index] })])
        end
      end
    end

    def with_index(offset = 0, &block)
      __step(:with_index, true, -> { size }, [offset]) do |out, args|
        index = (offset.nil? ? 0 : __as_integer(offset)) - 1
        __each_packed(*args) do |item|
          block&.call(item, index + 1)
          index += 1
          out.call(block ? item : [item, index])
        end
      end
    end

    def each_with_index(*, &) = __with_index(0, &)
    def chunk(...) = super.lazy
    def chunk_while(...) = super.lazy
    def slice_after(...) = super.lazy
    def slice_before(...) = super.lazy
    def slice_when(...) = super.lazy

    primitive

    # What Enumerable's methods give when they have no block stays lazy.
    def enumerator(name, *args, **keywords, &size)
      Lazy.__allocate.__refer_to(self, name, args, keywords, size).__labelled(self, name, args)
    end

    def packed(values) = values.size > 1 ? values : values[0]

    def labelled(source, name, args)
      @__label = [source, name, args]
      self
    end

    def describe_call
      source, name, args = @__label
      name ? "#{source.inspect}:#{name}#{__describe_arguments(args, {})}" : source.inspect
    end

    def step(name, block, size = nil, args = [], &body)
      raise ArgumentError, "tried to call lazy #{name} without a block" unless block
      Lazy.__allocate.__refer_to(Step.new(body), :each, [], {}, size).__labelled(self, name, args)
    end

    def each_step(name, block, shown = [], &body)
      __step(name, block, nil, shown) { |out, args| __each_packed(*args) { |item| body.call(out, item) } }
    end

    def matching(name, pattern, wanted, block)
      __each_step(name, true, [pattern]) do |out, item|
        next unless !!(pattern === item) == wanted
        __show_match_to(block, Regexp === pattern && wanted && pattern.match(item)) if block && Regexp === pattern
        out.call(block ? block.call(item) : item)
      end
    end

    def next_or_nil(source)
      source.next
    rescue StopIteration
      nil
    end

    class Step
      def initialize(body) = @__body = body
      def each(*args, &out) = @__body.call(out, args)
    end
  end
end

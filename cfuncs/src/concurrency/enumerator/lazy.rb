# Lazy enumerators. Each step is a block that runs the step before it, and passes each item on to a Proc, with whether
# the item packs several values. `map` and its like take those apart again.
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
      __step(:map, block, -> { size }) do |out, args|
        __each_lazily(args) { |item, packed| out.call(packed ? block.call(*item) : block.call(item), false) }
      end
    end
    alias collect map

    def select(&block) = __keeping(:select, block) { |item| block.call(item) }
    alias filter select
    alias find_all select
    def reject(&block) = __keeping(:reject, block) { |item| !block.call(item) }
    def compact = __keeping(:compact, true) { |item| !nil.equal?(item) }
    def grep(pattern, &block) = __matching(:grep, pattern, true, block)
    def grep_v(pattern, &block) = __matching(:grep_v, pattern, false, block)

    def filter_map(&block)
      __step(:filter_map, block) do |out, args|
        __each_lazily(args) do |item, packed|
          result = packed ? block.call(*item) : block.call(item)
          out.call(result, false) if result
        end
      end
    end

    def flat_map(&block)
      __step(:flat_map, block) do |out, args|
        __each_lazily(args) do |item, packed|
          result = packed ? block.call(*item) : block.call(item)
          if !(Array === result) && result.respond_to?(:force) && result.respond_to?(:each)
            result.each { |*values| out.call(__packed(values), values.__size > 1) }
          else
            (Array.__try_convert(result) || [result]).__each { |element| out.call(element, false) }
          end
        end
      end
    end
    alias collect_concat flat_map

    def take(count)
      raise ArgumentError, "attempt to take negative size" if (count = __as_long(count)) < 0
      __step(:take, true, -> { (total = size) && [total, count].min }, [count]) do |out, args|
        left = count
        next if left == 0
        __each_lazily(args) do |item, packed|
          out.call(item, packed)
          break if (left -= 1) == 0
        end
      end
    end

    def take_while(&block)
      __step(:take_while, block) do |out, args|
        __each_lazily(args) do |item, packed|
          break unless packed ? block.call(*item) : block.call(item)
          out.call(item, packed)
        end
      end
    end

    def drop(count)
      raise ArgumentError, "attempt to drop negative size" if (count = __as_long(count)) < 0
      __step(:drop, true, -> { (total = size) && [total - count, 0].max }, [count]) do |out, args|
        left = count
        __each_lazily(args) { |item, packed| left > 0 ? left -= 1 : out.call(item, packed) }
      end
    end

    def drop_while(&block)
      __step(:drop_while, block) do |out, args|
        has_begun = false
        __each_lazily(args) do |item, packed|
          has_begun ||= !(packed ? block.call(*item) : block.call(item))
          out.call(item, packed) if has_begun
        end
      end
    end

    def uniq(&block)
      __step(:uniq, true) do |out, args|
        seen = {}
        __each_lazily(args) do |item, packed|
          next if seen.key?(key = block ? block.call(item) : item)
          seen[key] = true
          out.call(item, packed)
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
        __each_lazily(args) do |item, packed|
          index += 1
          out.call([item, *(sources ? sources.map { __next_or_nil(it) } : arrays.map { it[index] })], packed)
        end
      end
    end

    def with_index(offset = 0, &block)
      __step(:with_index, true, -> { size }, [offset]) do |out, args|
        index = (offset.nil? ? 0 : __as_integer(offset)) - 1
        __each_lazily(args) do |item, _packed|
          block&.call(item, index + 1)
          index += 1
          block ? out.call(item, false) : out.call([item, index], true)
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

    # Yields each item, and whether it packs several values that were yielded together.
    def each_lazily(args, &out)
      return @__receiver.__run(out, args) if Step === @__receiver

      each(*args) { |*values| yield __packed(values), values.__size > 1 }
    end

    def keeping(name, block, &keeps)
      __step(name, block) do |out, args|
        __each_lazily(args) { |item, packed| out.call(item, packed) if keeps.call(item) }
      end
    end

    def matching(name, pattern, wanted, block)
      __step(name, true, nil, [pattern]) do |out, args|
        __each_lazily(args) do |item, packed|
          next unless !!(pattern === item) == wanted
          __show_match_to(block, Regexp === pattern && wanted && pattern.match(item)) if block && Regexp === pattern
          block ? out.call(block.call(item), false) : out.call(item, packed)
        end
      end
    end

    def next_or_nil(source)
      source.next
    rescue StopIteration
      nil
    end

    class Step
      def initialize(body) = @__body = body
      def each(*args) = @__body.call(proc { |item, _packed| yield item }, args)

      primitive def run(out, args) = @__body.call(out, args)
    end
  end
end

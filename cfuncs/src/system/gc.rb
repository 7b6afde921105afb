# The settings and counters of the collector.
module GC
  class << self
    def stat(key = nil) = __counter(key) || __choose(__counters, key)

    def latest_gc_info(key = nil) = __choose(__describe(__was_full), key)

    primitive def describe(is_full) = { major_by: (:oldgen if is_full), immediate_sweep: false, state: :none }

    primitive def choose(table, key)
      case key
      when nil then table
      when Symbol then table.fetch(key) { raise ArgumentError, "unknown key: #{key}" }
      when Hash then key.update(table)
      else raise TypeError, "non-hash or symbol given"
      end
    end

    # All cells count as one heap.
    def stat_heap(index = nil, key = nil)
      names = %i[heap_live_slots heap_free_slots total_allocated_objects total_freed_objects]
      return __choose({ 0 => __counters.slice(*names) }, key) if index.nil? && !(Symbol === key)
      raise TypeError, "heap_name must be nil or an Integer" unless Integer === index
      raise ArgumentError, "size pool index out of range" unless index == 0

      __choose(__counters.slice(*names), key)
    end

    # Objects never move, so these only collect.
    def compact = start || latest_compact_info
    def verify_compaction_references(toward: nil, double_heap: false, expand_heap: false) = compact
    def latest_compact_info = { considered: {}, moved: {}, moved_up: {}, moved_down: {} }

    def verify_internal_consistency
      raise NotImplementedError, "GC.verify_internal_consistency is not implemented: use --gc-verify"
    end

    def auto_compact = false

    def auto_compact=(compacts)
      raise NotImplementedError, "GC.auto_compact= is not implemented: objects never move" if compacts
      compacts
    end

    # The collector has no settings that a program can change.
    def config(settings = nil)
      unless settings.nil? || Hash === settings
        raise ArgumentError, "wrong argument type #{settings.class} (expected Hash)"
      end
      raise ArgumentError, %(Attempting to set read-only key "Implementation") if settings&.key?(:implementation)
      { implementation: "lazuli" }
    end

    def stress = @__stress || false

    def stress=(stress)
      __set_stress(@__stress = stress)
      stress
    end

    # Pauses are always timed, since that is nearly free.
    def measure_total_time = !@__hides_time

    def measure_total_time=(measures)
      @__hides_time = !measures
      measures
    end
  end

  # A record of each collection while it is enabled.
  module Profiler
    class << self
      def enabled? = !!@__is_enabled
      def enable = __switch(true)
      def disable = __switch(false)
      def raw_data = (__records.map(&:dup) if enabled?)
      def total_time = enabled? ? __records.sum(0.0) { it[:GC_TIME] } : 0.0

      def clear
        __records.clear
        nil
      end

      def result
        return +"" unless enabled? && __records.any?
        heading = ["Invoke Time(sec)", "Use Size(byte)", "Total Size(byte)", "Total Object", "GC Time(ms)"]
        lines = __records.each_with_index.map do |record, index|
          sizes = record.values_at(:HEAP_USE_SIZE, :HEAP_TOTAL_SIZE, :HEAP_TOTAL_OBJECTS)
          format("%5d %19.3f %20d %20d %20d %30.20f\n", index + 1, record[:GC_INVOKE_TIME], *sizes, record[:GC_TIME] * 1000)
        end
        "GC #{GC.count} invokes.\n#{format("Index %19s %20s %20s %20s %30s", *heading)}\n#{lines.join}"
      end

      def report(out = $stdout)
        result.each_line { out << it }
        nil
      end

      primitive def switch(is_enabled)
        @__start ||= Process.clock_gettime(Process::CLOCK_MONOTONIC)
        @__is_enabled = is_enabled
        __records
        nil
      end

      primitive def records
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        fresh = GC.__take_log(!!@__is_enabled).map do |is_full, age, pause, live_bytes, heap_bytes, live_cells|
          { GC_FLAGS: GC.__describe(is_full), GC_TIME: pause, GC_INVOKE_TIME: now - age - @__start,
            HEAP_USE_SIZE: live_bytes, HEAP_TOTAL_SIZE: heap_bytes, HEAP_TOTAL_OBJECTS: live_cells, GC_IS_MARKED: true }
        end
        (@__records ||= []).concat(fresh)
      end
    end
  end
end

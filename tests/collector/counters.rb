# GC's counters, switches and profiler.

def growth(key)
  before = GC.stat(key)
  yield
  GC.stat(key) - before
end

kept = []
p growth(:major_gc_count) { GC.start }.positive?, GC.latest_gc_info(:major_by).nil?
# The first round also counts what compiling it allocates.
p (1000..1200).cover?(Array.new(2) { growth(:total_allocated_objects) { 1000.times { kept << Object.new } } }.last)
p growth(:total_freed_objects) { 5000.times { kept[0] = "text #{it}" }; GC.start } > 4000
stat = GC.stat
p stat[:count] == stat[:minor_gc_count] + stat[:major_gc_count], stat[:heap_live_slots] <= stat[:heap_available_slots]

p GC.disable, GC.disable, growth(:count) { 30.times { kept[0] = "x" * 1_000_000 } }, GC.enable, GC.enable
GC.stress = true
p GC.stress, growth(:count) { 10.times { kept << Object.new } } >= 5
GC.stress = false

p GC::Profiler.enabled?, GC::Profiler.raw_data, GC::Profiler.result, GC::Profiler.enable
3.times { GC.start }
records = GC::Profiler.raw_data
p records.size >= 3, records.all? { it[:GC_TIME] > 0 && it[:HEAP_USE_SIZE] <= it[:HEAP_TOTAL_SIZE] }
p GC::Profiler.total_time > 0, GC::Profiler.result.lines.size >= 5, GC::Profiler.result.match?(/\AGC \d+ invokes/)
p GC::Profiler.clear, GC::Profiler.disable, GC::Profiler.enabled?

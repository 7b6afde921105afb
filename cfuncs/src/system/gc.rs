//! The `GC` module.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Array, Cx, Hash, IntoValue, Result, Value, methods};

fn named_counts(cx: &Cx) -> [(&'static str, u64); 16] {
    let stats = cx.heap.stats();
    [
        ("count", stats.minor_count + stats.full_count),
        ("time", stats.total_pause.as_millis() as u64),
        ("minor_gc_count", stats.minor_count),
        ("major_gc_count", stats.full_count),
        ("compact_count", 0),
        ("total_allocated_objects", stats.allocated_cells),
        ("total_freed_objects", stats.allocated_cells - stats.live_cells as u64),
        ("heap_available_slots", stats.capacity as u64),
        ("heap_live_slots", stats.live_cells as u64),
        ("heap_free_slots", (stats.capacity - stats.live_cells) as u64),
        ("heap_marked_slots", stats.old_cells as u64),
        ("old_objects", stats.old_cells as u64),
        ("total_allocated_bytes", stats.allocated_bytes),
        ("heap_live_bytes", stats.live_bytes as u64),
        ("heap_bytes", stats.heap_bytes as u64),
        ("heap_peak_bytes", stats.peak_bytes as u64),
    ]
}

#[methods("GC")]
impl Collector {
    #[method("start", singleton)]
    #[method("garbage_collect")]
    fn start(cx: &mut Cx, _: Value, options: Keywords) -> Result<()> {
        cx.collect_garbage(options.get(cx, "full_mark").is_none_or(Value::is_truthy));
        cx.poll()
    }

    #[method(singleton)]
    fn count(cx: &Cx, _: Value) -> u64 {
        let stats = cx.heap.stats();
        stats.minor_count + stats.full_count
    }

    #[method(singleton)]
    fn total_time(cx: &Cx, _: Value) -> u64 {
        cx.heap.stats().total_pause.as_nanos() as u64
    }

    #[method(singleton)]
    fn disable(cx: &mut Cx, _: Value) -> bool {
        std::mem::replace(&mut cx.gc_is_disabled, true)
    }

    #[method(singleton)]
    fn enable(cx: &mut Cx, _: Value) -> Result<bool> {
        let was_disabled = std::mem::replace(&mut cx.gc_is_disabled, false);
        cx.collect_if_due();
        Ok(was_disabled)
    }

    #[method(singleton, primitive)]
    fn set_stress(cx: &Cx, _: Value, is_on: bool) {
        cx.heap.set_stress(is_on.then_some(1));
    }

    /// Nil before the first collection.
    #[method(singleton, primitive)]
    fn was_full(cx: &Cx, _: Value) -> Option<bool> {
        cx.heap.stats().latest.map(|collection| collection.is_full)
    }

    /// For each collection since the last call: whether it was full, the seconds since and of it, and what it left.
    #[method(singleton, primitive)]
    fn take_log(cx: &Cx, _: Value, goes_on: bool) -> Array {
        cx.array_from(cx.heap.take_log(goes_on).into_iter().map(|it| {
            let times = [it.started.elapsed(), it.pause].map(|time| cx.float(time.as_secs_f64()));
            let sizes = [it.live_bytes, it.heap_bytes, it.live_cells].map(|size| size.into_value(cx));
            cx.array(&[&[Value::bool(it.is_full)][..], &times, &sizes].concat())
        }))
    }

    #[method(singleton, primitive)]
    fn counters(cx: &Cx, _: Value) -> Hash {
        let counters = cx.hash();
        for (name, count) in named_counts(cx) {
            counters.append_immediate(cx, cx.intern(name).value(), count.into_value(cx));
        }
        counters
    }

    /// One of those, if `key` is its name.
    #[method(singleton, primitive)]
    fn counter(cx: &Cx, _: Value, key: Value) -> Option<u64> {
        let wanted = cx.symbol_bytes(key.as_symbol()?);
        named_counts(cx).into_iter().find(|(name, _)| name.as_bytes() == wanted).map(|(_, count)| count)
    }
}

pub fn define(cx: &Cx) {
    cx.define_module("GC");
    cx.define_module("GC::Profiler");
    cx.define_builtins(Collector::METHODS);
}

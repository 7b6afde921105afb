//! Coverage of the parsers that are written in Ruby, which the compiler's counters cannot see.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// libFuzzer reads and clears whatever is in this section, along with its own counters.
#[cfg_attr(target_os = "linux", unsafe(link_section = "__libfuzzer_extra_counters"))]
static COUNTERS: Counters = Counters([const { AtomicU8::new(0) }; 1 << 14]);

/// It clears them a word at a time.
#[repr(align(64))]
struct Counters([AtomicU8; 1 << 14]);

pub fn count(place: i64) {
    let counter = &COUNTERS.0[place as usize % COUNTERS.0.len()];
    counter.store(counter.load(Relaxed).saturating_add(1), Relaxed);
}

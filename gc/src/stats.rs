//! The counters that a heap reports.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A heap's counters since it was made.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub minor_count: u64,
    pub full_count: u64,
    /// The size of all cells ever allocated.
    pub allocated_bytes: u64,
    pub allocated_cells: u64,
    /// Allocated and not yet freed.
    pub live_cells: usize,
    /// The cells that survived the last collection.
    pub old_cells: usize,
    /// The cells, allocated or not, of the blocks that are in use.
    pub capacity: usize,
    /// The size of the cells that survived the last collection.
    pub live_bytes: usize,
    /// The size of the blocks that are in use, or free but not yet returned to the OS.
    pub heap_bytes: usize,
    /// The most that `heap_bytes` has been.
    pub peak_bytes: usize,
    pub total_pause: Duration,
    pub latest: Option<Collection>,
    pub minor_pauses: Pauses,
    pub full_pauses: Pauses,
    /// The collecting thread, then the helpers.
    pub workers: Vec<WorkerStats>,
}

/// One collection, and what it left.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub is_full: bool,
    pub started: Instant,
    pub pause: Duration,
    pub live_cells: usize,
    pub live_bytes: usize,
    pub heap_bytes: usize,
}

/// One thread's share of marking.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkerStats {
    /// Cells marked or traced again, leaves included.
    pub marked: u64,
    /// Packets of work taken from other workers.
    pub steals: u64,
}

impl Stats {
    pub(crate) fn add_collection(&mut self, collection: Collection, shares: &[WorkerStats]) {
        let Collection { is_full, pause, .. } = collection;
        *(if is_full { &mut self.full_count } else { &mut self.minor_count }) += 1;
        (if is_full { &mut self.full_pauses } else { &mut self.minor_pauses }).add(pause);
        self.total_pause += pause;
        self.latest = Some(collection);
        self.workers.resize(self.workers.len().max(shares.len()), WorkerStats::default());
        for (total, share) in self.workers.iter_mut().zip(shares) {
            total.marked += share.marked;
            total.steals += share.steals;
        }
    }
}

/// The lengths of pauses, each rounded down by less than 1/16, in memory that does not grow with their number.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    /// By nanoseconds. It is shared, so that reading the other counters does not copy it.
    counts: Arc<BTreeMap<u64, u64>>,
}

impl Pauses {
    fn add(&mut self, pause: Duration) {
        let nanoseconds = (pause.as_nanos() as u64).max(1);
        let dropped_bits = nanoseconds.ilog2().saturating_sub(4);
        *Arc::make_mut(&mut self.counts).entry(nanoseconds >> dropped_bits << dropped_bits).or_default() += 1;
    }

    /// The length that `percent` of the pauses do not exceed, or zero if there were none.
    pub fn percentile(&self, percent: u64) -> Duration {
        let mut rank = (self.counts.values().sum::<u64>() * percent).div_ceil(100);
        let found = self.counts.iter().find(|&(_, &count)| {
            rank = rank.saturating_sub(count);
            rank == 0
        });
        Duration::from_nanos(found.map_or(0, |(&nanoseconds, _)| nanoseconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_close_to_the_pauses_of_that_rank() {
        let mut pauses = Pauses::default();
        assert_eq!(pauses.percentile(50), Duration::ZERO);
        (1..=1000).for_each(|micros| pauses.add(Duration::from_micros(micros)));
        for percent in [1, 50, 99, 100] {
            let (exact, found) = (Duration::from_micros(10 * percent), pauses.percentile(percent));
            assert!(found <= exact && found > exact * 15 / 16);
        }
    }
}

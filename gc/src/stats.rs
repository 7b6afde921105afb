//! The counters that a heap reports.

use std::time::Duration;

/// A heap's counters since it was made.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub minor_count: u64,
    pub full_count: u64,
    /// The size of all cells ever allocated.
    pub allocated_bytes: u64,
    /// The size of the cells that survived the last collection.
    pub live_bytes: usize,
    /// The size of the blocks that are in use, or free but not yet returned to the OS.
    pub heap_bytes: usize,
    pub total_pause: Duration,
    pub last_pause: Duration,
    /// The collecting thread, then the helpers.
    pub workers: Vec<WorkerStats>,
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
    pub(crate) fn add_collection(&mut self, is_full: bool, pause: Duration, shares: &[WorkerStats]) {
        *(if is_full { &mut self.full_count } else { &mut self.minor_count }) += 1;
        self.total_pause += pause;
        self.last_pause = pause;
        self.workers.resize(self.workers.len().max(shares.len()), WorkerStats::default());
        for (total, share) in self.workers.iter_mut().zip(shares) {
            total.marked += share.marked;
            total.steals += share.steals;
        }
    }
}

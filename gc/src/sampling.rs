//! Samples of allocation, for a profiler.
//!
//! The fast path cannot count. So each size class has a countdown of bytes, its run is cut short where that ends, and
//! the allocation that then needs a new run is the sample. Countdowns are of random length, since a loop's rounds
//! would keep in step with a fixed one.

use crate::class::SIZE_CLASSES;

/// Is told how many bytes the allocation under way stands for, and gives the mean bytes between samples from now on.
/// It must not use the heap.
pub type AllocationObserver = Box<dyn FnMut(usize) -> usize + Send>;

/// The countdown that large cells share with memory outside the heap.
pub(crate) const OTHER: usize = SIZE_CLASSES;

#[derive(Clone, Copy, Default)]
struct Countdown {
    spent: usize,
    length: usize,
}

pub(crate) struct Sampling {
    observer: AllocationObserver,
    countdowns: [Countdown; SIZE_CLASSES + 1],
    random: u64,
}

impl Sampling {
    pub fn new(interval: usize, observer: AllocationObserver) -> Sampling {
        let countdowns = [Countdown::default(); SIZE_CLASSES + 1];
        let mut sampling = Sampling { observer, countdowns, random: 0x9E37_79B9_7F4A_7C15 };
        for class in 0..=OTHER {
            sampling.restart(class, interval);
        }
        sampling
    }

    fn restart(&mut self, class: usize, interval: usize) {
        // Xorshift.
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        self.countdowns[class] = Countdown { spent: 0, length: 1 + self.random as usize % (2 * interval.max(1)) };
    }

    /// Takes a sample if the countdown has ended, and gives the bytes until the next one.
    pub fn sample_if_due(&mut self, class: usize) -> usize {
        let Countdown { spent, length } = self.countdowns[class];
        if spent >= length {
            let interval = (self.observer)(spent);
            self.restart(class, interval);
        }
        self.countdowns[class].length - self.countdowns[class].spent
    }

    pub fn spend(&mut self, class: usize, bytes: usize) {
        self.countdowns[class].spent = self.countdowns[class].spent.saturating_add(bytes);
    }

    pub fn refund(&mut self, class: usize, bytes: usize) {
        self.countdowns[class].spent -= bytes;
    }
}

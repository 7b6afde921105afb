//! What is known about each branch at each position, for one search.

use std::collections::HashMap;

/// Past these sizes the memo learns nothing more. The search stays correct, and can still be interrupted.
const MAX_WORDS: usize = 1 << 27;
const MAX_SUCCESSES: usize = 1 << 24;

pub(super) struct Memo {
    origin: usize,
    branches: usize,
    /// A bit for each branch at each distance from `origin`, so that a short match in a long subject costs little.
    failures: Vec<u64>,
    /// Where a branch inside an atomic group or a look-around reached that group's end.
    successes: HashMap<(u32, usize), usize>,
}

impl Memo {
    pub fn new(origin: usize, branches: usize) -> Self {
        Self { origin, branches, failures: Vec::new(), successes: HashMap::new() }
    }

    /// Positions before and after the origin are interleaved.
    #[inline]
    fn bit(&self, branch: u32, at: usize) -> (usize, u64) {
        let row = at.abs_diff(self.origin) * 2 + usize::from(at < self.origin);
        let index = row.saturating_mul(self.branches).saturating_add(branch as usize);
        (index / 64, 1 << (index % 64))
    }

    #[inline]
    pub fn has_failed(&self, branch: u32, at: usize) -> bool {
        let (word, mask) = self.bit(branch, at);
        self.failures.get(word).is_some_and(|bits| bits & mask != 0)
    }

    #[inline]
    pub fn record_failure(&mut self, branch: u32, at: usize) {
        let (word, mask) = self.bit(branch, at);
        if word >= self.failures.len() {
            if word >= MAX_WORDS || self.failures.try_reserve(word + 1 - self.failures.len()).is_err() {
                return;
            }
            self.failures.resize(word + 1, 0);
        }
        self.failures[word] |= mask;
    }

    pub fn success(&self, branch: u32, at: usize) -> Option<usize> {
        self.successes.get(&(branch, at)).copied()
    }

    pub fn record_success(&mut self, branch: u32, at: usize, end: usize) {
        if self.successes.len() < MAX_SUCCESSES && self.successes.try_reserve(1).is_ok() {
            self.successes.insert((branch, at), end);
        }
    }
}

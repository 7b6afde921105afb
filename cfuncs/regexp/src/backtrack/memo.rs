//! What is known about each branch at each position, for one search.

/// Past these sizes the memo learns nothing more. The search stays correct, and can still be interrupted.
const MAX_WORDS: usize = 1 << 27;
const MAX_SUCCESSES: usize = 1 << 27;

const UNKNOWN: u32 = u32::MAX;

pub(super) struct Memo {
    origin: usize,
    branches: usize,
    /// A bit for each branch at each distance from `origin`, so that a short match in a long subject costs little.
    failures: Vec<u64>,
    /// By branch and then by row, where a branch inside an atomic group or a look-around reached that group's end, as a distance.
    successes: Vec<Vec<u32>>,
    /// How many rows those have together.
    success_rows: usize,
    /// For each of the two tables.
    most_bytes: usize,
}

impl Memo {
    pub fn new(origin: usize, branches: usize, most_bytes: usize) -> Self {
        Self { origin, branches, failures: Vec::new(), successes: Vec::new(), success_rows: 0, most_bytes }
    }

    /// Positions before and after the origin are interleaved.
    #[inline]
    fn row(&self, at: usize) -> usize {
        at.abs_diff(self.origin) * 2 + usize::from(at < self.origin)
    }

    #[inline]
    fn bit(&self, branch: u32, at: usize) -> (usize, u64) {
        let row = self.row(at);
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
            if word >= MAX_WORDS.min(self.most_bytes / 8)
                || self.failures.try_reserve(word + 1 - self.failures.len()).is_err()
            {
                return;
            }
            self.failures.resize(word + 1, 0);
        }
        self.failures[word] |= mask;
    }

    pub fn success(&self, branch: u32, at: usize) -> Option<usize> {
        let end = *self.successes.get(branch as usize)?.get(self.row(at))?;
        (end != UNKNOWN).then(|| at + end as usize)
    }

    pub fn record_success(&mut self, branch: u32, at: usize, end: usize) {
        let Some(distance) = end.checked_sub(at).and_then(|distance| u32::try_from(distance).ok()) else { return };
        let row = self.row(at);
        self.successes.resize(self.branches, Vec::new());
        let ends = &mut self.successes[branch as usize];
        if row >= ends.len() {
            let more = row + 1 - ends.len();
            if self.success_rows + more > MAX_SUCCESSES.min(self.most_bytes / 4) || ends.try_reserve(more).is_err() {
                return;
            }
            self.success_rows += more;
            ends.resize(row + 1, UNKNOWN);
        }
        ends[row] = distance;
    }
}

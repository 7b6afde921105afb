//! The limit on memory.
//!
//! What counts is the *footprint*: the blocks in use, so that fragmentation cannot hide memory, and what cells own
//! outside the heap. Allocation cannot fail, so it may overdraw. That makes a collection due, and if even a full one
//! leaves the footprint too large, the heap is *exhausted*, which the client reports at its safepoint.
//!
//! The OS may have a limit of its own. A heap that has grown to within [`HEADROOM`] of it is exhausted too, while
//! there is still memory to report that with.

use crate::chunk::is_available;

/// What the OS must still be willing to give.
const HEADROOM: usize = 48 << 20;
/// The least growth between two collections on the limit's account.
const MIN_SLACK: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct Limit {
    max_bytes: Option<usize>,
    /// The footprint beyond which a collection is due. It is above the limit where the last one left little room.
    threshold: usize,
    block_bytes: usize,
    /// As last measured, plus all that was noted since.
    external_bytes: usize,
    /// What `external_bytes` was when the OS was last asked on their account, or less.
    probed_external_bytes: usize,
    /// A request that the OS has refused, to be tried again after a full collection.
    refused: Option<usize>,
    /// A minor collection has not made room.
    needs_full: bool,
    /// The last full collection has not made room.
    was_exhausted: bool,
    /// As `was_exhausted`, until the client has been told.
    is_exhausted: bool,
}

impl Limit {
    pub fn new(max_bytes: Option<usize>) -> Limit {
        let mut limit = Limit::default();
        limit.set_max_bytes(max_bytes);
        limit
    }

    pub fn max_bytes(&self) -> Option<usize> {
        self.max_bytes
    }

    pub fn set_max_bytes(&mut self, max_bytes: Option<usize>) {
        (self.max_bytes, self.threshold) = (max_bytes, max_bytes.unwrap_or(usize::MAX));
        (self.needs_full, self.was_exhausted, self.is_exhausted) = (self.is_due(), false, false);
    }

    pub fn footprint(&self) -> usize {
        self.block_bytes.saturating_add(self.external_bytes)
    }

    pub fn external_bytes(&self) -> usize {
        self.external_bytes
    }

    pub fn room(&self) -> usize {
        self.max_bytes.map_or(usize::MAX, |max| max.saturating_sub(self.footprint()))
    }

    pub fn set_block_bytes(&mut self, bytes: usize) {
        self.block_bytes = bytes;
    }

    pub fn set_external_bytes(&mut self, bytes: usize) {
        self.external_bytes = bytes;
        self.probed_external_bytes = self.probed_external_bytes.min(bytes);
    }

    pub fn charge_external(&mut self, bytes: usize) {
        self.external_bytes = self.external_bytes.saturating_add(bytes);
        if self.external_bytes > self.probed_external_bytes.saturating_add(HEADROOM / 8) {
            self.probed_external_bytes = self.external_bytes;
            self.probe(0);
        }
    }

    pub fn release_external(&mut self, bytes: usize) {
        self.external_bytes = self.external_bytes.saturating_sub(bytes);
    }

    /// Finds out whether the OS would give `bytes` more, and leave the headroom.
    pub fn probe(&mut self, bytes: usize) {
        if !is_available(bytes.saturating_add(HEADROOM)) {
            (self.refused, self.needs_full) = (Some(bytes), true);
        }
    }

    pub fn is_due(&self) -> bool {
        self.footprint() > self.threshold || self.needs_full
    }

    pub fn needs_full(&self) -> bool {
        self.needs_full
    }

    /// Whether the OS is short of memory, so that the heap should keep none in reserve.
    pub fn is_starved(&self) -> bool {
        self.refused.is_some()
    }

    /// Judges what a collection has left.
    pub fn record(&mut self, is_full: bool) {
        let (max, footprint) = (self.max_bytes.unwrap_or(usize::MAX), self.footprint());
        let slack = (max / 16).max(MIN_SLACK);
        if !is_full {
            self.needs_full |= footprint > self.threshold;
            return;
        }
        let is_starved = self.refused.take().is_some_and(|bytes| !is_available(bytes.saturating_add(HEADROOM)));
        // A client needs room to handle the failure. One that only goes on growing gets no more.
        let is_incorrigible = self.was_exhausted && footprint / 2 > max.max(16 * MIN_SLACK);
        self.threshold = if is_incorrigible { max } else { max.max(footprint.saturating_add(slack)) };
        (self.needs_full, self.was_exhausted) = (is_incorrigible, footprint > max);
        self.is_exhausted = footprint > max || is_starved;
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    pub fn take_exhausted(&mut self) -> bool {
        std::mem::take(&mut self.is_exhausted)
    }
}

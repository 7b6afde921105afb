//! Tokens: words that stand for something outside the heap, such as an entry in a table of names.
//!
//! A full collection notes which tokens it meets among the words that it scans, so that the client can free the
//! others. A minor one ignores them, and so storing a token needs no barrier.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The low bits of a token. Above them is its number.
pub const TOKEN_TAG: u64 = 0x0c;
pub const TOKEN_SHIFT: u32 = 7;

/// One mark for each number.
#[derive(Clone, Copy, Default)]
pub(crate) struct TokenMarks<'a>(pub &'a [AtomicBool]);

impl<'a> TokenMarks<'a> {
    #[inline(always)]
    fn of(self, word: u64) -> Option<&'a AtomicBool> {
        if word & ((1 << TOKEN_SHIFT) - 1) == TOKEN_TAG { self.0.get((word >> TOKEN_SHIFT) as usize) } else { None }
    }

    /// Does nothing if `word` is no token.
    #[inline(always)]
    pub fn mark(self, word: u64) {
        // The test keeps workers from fighting over the cache line of a common token.
        if let Some(mark) = self.of(word).filter(|mark| !mark.load(Relaxed)) {
            mark.store(true, Relaxed);
        }
    }

    #[inline]
    pub fn is_unmarked(self, word: u64) -> bool {
        self.of(word).is_some_and(|mark| !mark.load(Relaxed))
    }
}

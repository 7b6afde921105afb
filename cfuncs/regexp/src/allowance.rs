//! What reading one pattern may take.

use lazuli_text::Pace;

use crate::error::{Result, fail};

pub(crate) const TOO_LARGE: &str = "too big pattern";

/// About what the tree and the programs that are made of it take for each.
pub(crate) const BYTES_PER_SOURCE_BYTE: usize = 128;
pub(crate) const BYTES_PER_RANGE: usize = 32;
pub(crate) const BYTES_PER_UNROLLED_NODE: usize = 32;

#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub(crate) most_bytes: usize,
    pub(crate) spent: usize,
    pace: Pace<'a>,
}

impl<'a> Allowance<'a> {
    pub const UNLIMITED: Allowance<'static> = Allowance::new(usize::MAX, Pace::UNSTOPPABLE);

    pub const fn new(most_bytes: usize, pace: Pace<'a>) -> Self {
        Allowance { most_bytes, spent: 0, pace }
    }

    pub(crate) fn spend(&mut self, count: usize, bytes_each: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(count.saturating_mul(bytes_each));
        if self.spent > self.most_bytes {
            return fail(TOO_LARGE);
        }
        if self.pace.is_stopped() { fail("halted") } else { Ok(()) }
    }
}

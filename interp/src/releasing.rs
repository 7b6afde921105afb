//! Giving back to the system what an idle VM does not need.

use crate::{Cx, Stack};

/// Below the stack pointer, for the frames of the system call itself.
const MARGIN: usize = 4 << 10;

impl Cx {
    /// Collects the whole heap, and gives back its free blocks, the libraries' caches and the unused part of the stack.
    pub fn release_memory(&mut self) {
        self.collect_garbage(true);
        self.extensions().for_each(|extension| extension.release_memory());
        self.heap.release_idle();
        self.release_stack();
    }

    #[inline(never)]
    fn release_stack(&self) {
        let (lowest, pointer) = (self.stack.limit.saturating_sub(Stack::RESERVE), Stack::pointer());
        if !(self.stack.limit..self.stack.base).contains(&pointer) {
            return;
        }
        // SAFETY: the range is in the stack that is running, below all its frames.
        unsafe { lazuli_linux::memory::discard(lowest..pointer - MARGIN) };
    }
}

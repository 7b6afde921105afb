//! Giving back what an idle VM does not need.

use crate::abi::Change;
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

    /// Frees what a script held when it ran out of memory, so that the next one starts with all that room.
    pub fn release_after_exhaustion(&mut self) {
        self.collect_garbage(true);
        if self.heap.max_bytes().is_some_and(|limit| !self.heap.has_room_for(limit / 2)) {
            // Inline caches and compiled code keep the classes that they have met alive, with all that those hold.
            self.announce(Change::Everything);
            self.linked_code().into_iter().for_each(|code| code.link(self).clear_caches());
            self.collect_garbage(true);
        }
        self.heap.take_exhausted();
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

//! What a profiler is told of, and what lets its signal handler walk the records at any instruction.

use crate::frame::Record;
use crate::{Cx, Stack, Value};

pub type Listener = fn(&Cx, Event);

#[derive(Clone, Copy)]
pub enum Event {
    Poll,
    CollectionStarts,
    CollectionEnds,
    /// The current fiber is about to give way to this one.
    Leaves(Value),
    /// It goes on after a switch, or after a wait that needed none.
    Returns,
    /// No thread can run, so the VM is about to block.
    Idles,
    Wakes,
    /// This is the child of a `fork`.
    Forked,
    /// The process is about to end, or to be replaced.
    Exits,
    /// It was not replaced after all.
    ExecFailed,
}

impl Cx {
    #[inline]
    pub fn tell_profiler(&self, event: Event) {
        if let Some(profiler) = self.profiler.get() {
            profiler(self, event);
        }
    }
}

impl Stack {
    /// Keeps the compiler from moving a store to this or to a record across it. It is no instruction.
    #[inline(always)]
    fn order_stores(&mut self, record: *mut Record) {
        // SAFETY: it is only a comment.
        unsafe { std::arch::asm!("/* {} {} */", in(reg) self, in(reg) record, options(nostack, preserves_flags)) };
    }

    /// Makes a record that has been written the newest.
    #[inline(always)]
    pub(crate) fn link(&mut self, record: *mut Record) {
        self.order_stores(record);
        self.top = record;
    }

    /// Makes `caller` the newest, before the memory of the present one is used again.
    #[inline(always)]
    pub(crate) fn unlink(&mut self, caller: *mut Record) {
        self.top = caller;
        self.order_stores(caller);
    }

    /// Meanwhile it contains no address, so a half-written one is never taken for the running stack.
    pub(crate) fn replace(&mut self, new: Stack) -> Stack {
        let old = *self;
        self.base = 0;
        self.order_stores(new.top);
        (self.top, self.limit) = (new.top, new.limit);
        self.order_stores(new.top);
        self.base = new.base;
        old
    }

    pub fn contains(&self, address: usize) -> bool {
        (self.limit.saturating_sub(Stack::RESERVE)..self.base).contains(&address)
    }
}

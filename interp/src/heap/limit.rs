//! Running out of memory.
//!
//! A request of a size that a script chose is checked first, and refused. All others succeed, and if they have
//! overdrawn the heap's limit, the next poll fails. Either way the failure comes from [`crate::Hooks::out_of_memory`].

use crate::{Array, Cx, Result, Thrown, raise};

/// Smaller requests are left to the next poll.
const CHECKED_BYTES: usize = 256 << 10;

impl Cx {
    /// Whether `bytes` can be had without a collection.
    #[inline]
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes < CHECKED_BYTES || self.heap.has_room_for(bytes)
    }

    /// To be called before an allocation whose size a script chose. It may collect, but runs no Ruby.
    #[inline]
    pub fn check_allocation(&mut self, bytes: usize) -> Result<()> {
        if self.has_room_for(bytes) { Ok(()) } else { self.make_room_for(bytes) }
    }

    #[cold]
    fn make_room_for(&mut self, bytes: usize) -> Result<()> {
        if self.heap.could_hold(bytes) {
            self.collect_garbage(true);
            if self.heap.has_room_for(bytes) {
                return Ok(());
            }
            self.heap.take_exhausted();
        }
        Err(self.out_of_memory())
    }

    pub fn check_array_size(&mut self, len: usize) -> Result<()> {
        if len >= 1 << 60 {
            raise!(self, ArgumentError, "array size too big");
        }
        self.check_allocation(if len > Array::MAX_LEN { usize::MAX / 2 } else { len * 8 })
    }

    /// The part of a poll that keeps to the limit, for a builtin that allocates in a long loop. It may collect, but
    /// runs no Ruby.
    #[inline]
    pub fn check_memory(&mut self) -> Result<()> {
        if self.heap.is_over_limit() {
            self.collect_if_due();
        }
        if self.heap.take_exhausted() { Err(self.out_of_memory()) } else { Ok(()) }
    }

    /// Making a class cannot fail. One too many rings the VM, and the poll fails here.
    pub(crate) fn check_class_count(&mut self) -> Result<()> {
        if self.classes.is_nearly_full() {
            self.collect_garbage(true);
            if self.classes.is_nearly_full() {
                raise!(self, NoMemoryError, "too many classes and modules");
            }
        }
        Ok(())
    }

    #[cold]
    pub fn out_of_memory(&mut self) -> Thrown {
        (self.hooks.out_of_memory)(self)
    }
}

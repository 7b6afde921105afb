//! Rust data in a cell that is written after it is made.
//!
//! A handle is `Copy`, so borrowing it proves nothing. The context stands in for all cells instead: reading borrows it,
//! and writing borrows it mutably. So a write overlaps no other access, and no reference into a cell is held across a
//! call that may run Ruby or collect. The borrow checker proves both, at no cost when the program runs.

use std::cell::UnsafeCell;

use super::{Gc, Kind, Native, Trace};
use crate::{Class, Cx, Str, Tracer};

/// A handle to a `T` that can be written.
pub type Mutable<T> = Gc<Mut<T>>;

/// The contents of such a cell, which only the context unlocks.
#[repr(transparent)]
pub struct Mut<T>(UnsafeCell<T>);

impl<T> Mut<T> {
    pub fn new(data: T) -> Mut<T> {
        Mut(UnsafeCell::new(data))
    }

    /// For the hooks of a collection, which have no context.
    ///
    /// # Safety
    /// The VM must be stopped for a collection until the borrow ends.
    pub unsafe fn while_stopped(&self) -> &T {
        // SAFETY: a collection needs `&mut Cx`, so no borrow from `write` is alive.
        unsafe { &*self.0.get() }
    }
}

// SAFETY: it reports what the contents do.
unsafe impl<T: Trace> Trace for Mut<T> {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: only a collection has a tracer.
        unsafe { self.while_stopped() }.trace(tracer);
    }
}

impl<T: Native> Native for Mut<T> {
    const KIND: Kind = T::KIND;

    fn external_bytes(&self) -> usize {
        // SAFETY: the collector asks this, and keeps no borrow.
        unsafe { self.while_stopped() }.external_bytes()
    }
}

impl<T> Mutable<T> {
    #[inline]
    pub fn read(self, _: &Cx) -> &T {
        // SAFETY: the cell is alive, since nothing collects while the context is borrowed, and nothing can write.
        unsafe { &*self.get().0.get() }
    }

    /// Runs the write barrier, which holds for the whole borrow.
    #[inline]
    pub fn write(self, _: &mut Cx) -> &mut T {
        self.touch();
        // SAFETY: as in `read`, and every other access needs the context too.
        unsafe { &mut *self.get().0.get() }
    }

    /// `write`, together with the bytes of a String.
    #[inline]
    pub fn write_with(self, cx: &mut Cx, text: Str) -> (&mut T, &[u8]) {
        // SAFETY: the context is borrowed for as long as the bytes are.
        (self.write(cx), unsafe { text.as_bytes_unchecked() })
    }
}

impl Cx {
    /// An instance of `class` whose `data` can be written.
    #[inline]
    pub fn new_mutable<T: Native>(&self, class: Class, data: T) -> Mutable<T> {
        self.new_native(class, Mut::new(data))
    }
}

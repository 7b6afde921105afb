//! Borrowing a String's bytes.
//!
//! As for a [`Mutable`], the context stands in for the String: reading borrows it, and whatever overwrites contents, runs
//! Ruby or collects borrows it mutably. Bytes that must last through such a call are a [`Snapshot`](super::Snapshot).

use lazuli_text::{Encoding, Validity};

use super::Str;
use crate::Cx;
#[cfg(doc)]
use crate::Mutable;

impl Str {
    /// The contents, until something may run Ruby, collect or overwrite a String.
    #[inline]
    pub fn as_bytes(self, _: &Cx) -> &[u8] {
        // SAFETY: both need `&mut Cx`.
        unsafe { self.as_bytes_unchecked() }
    }

    /// For a long text that is read across a collection, where sharing it would make its next write a copy.
    ///
    /// # Safety
    /// Until the borrow ends, nothing may write to this String, so no Ruby code may run, and the slice must stay on the
    /// native stack.
    #[inline]
    pub unsafe fn as_bytes_unchecked<'a>(self) -> &'a [u8] {
        // SAFETY: `start` points into this cell or a buffer, and as an interior pointer keeps it alive.
        unsafe { std::slice::from_raw_parts(self.cell().start.get(), self.len()) }
    }

    /// For this module's methods, each of which ends the borrow before it overwrites anything.
    #[inline]
    pub(super) fn contents(&self) -> &[u8] {
        // SAFETY: as said above.
        unsafe { self.as_bytes_unchecked() }
    }

    /// Write access to the contents, whose validity becomes unknown.
    #[inline]
    pub fn as_bytes_mut(self, cx: &mut Cx) -> &mut [u8] {
        self.reserve(cx, 0);
        self.set_validity(Validity::Unknown);
        // SAFETY: the contents are not shared, and the context is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.cell().start.get(), self.len()) }
    }
}

impl Cx {
    /// A String of `bytes`, as `change` leaves them.
    #[inline]
    pub fn changed_string(&self, bytes: &[u8], encoding: Encoding, change: impl FnOnce(&mut [u8])) -> Str {
        let string = self.string_in(bytes, encoding);
        // SAFETY: the string is fresh, so nothing else has its contents.
        change(unsafe { std::slice::from_raw_parts_mut(string.cell().start.get(), string.len()) });
        string
    }
}

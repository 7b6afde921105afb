//! A String's bytes as C code needs them: followed by a NUL, and staying where they are until the String is changed.
//!
//! Ruby's own changes keep no NUL, so one is put there whenever C asks for the pointer. The exception is a String whose
//! spare room C may be filling, to announce the new length afterwards: its NUL is put only once for each length.

use lazuli_text::Validity;

use super::{CHILLED, FROM_SYMBOL, Str};
use crate::Cx;
use crate::heap::Header;

/// C has had the pointer.
const EXPOSED: u32 = FROM_SYMBOL << 1;
/// C may write past the end of the contents.
const RESERVED: u32 = FROM_SYMBOL << 2;
/// C has forbidden changes. The string is chilled too, which sends every change to the slow path.
const LOCKED: u32 = FROM_SYMBOL << 3;
/// Up to this length, it is cheap to assume that C writes whenever it asks for the pointer, or has once had it.
const SHORT: usize = 4096;

impl Str {
    pub fn is_locked(self) -> bool {
        self.cell().header.has(LOCKED)
    }

    pub fn set_locked(self, is_locked: bool) {
        self.cell().header.set(LOCKED | CHILLED, is_locked);
    }

    fn terminator_len(self) -> usize {
        self.encoding().min_char_len()
    }

    fn end(self) -> *mut u8 {
        self.cell().start.get().wrapping_add(self.len())
    }

    #[inline]
    pub(super) fn may_be_written_by_c(self) -> bool {
        self.cell().header.has(EXPOSED) && self.len() <= SHORT && !self.0.is_frozen()
    }

    /// The bytes from the start that belong to this string's cell or buffer.
    fn extent(self) -> usize {
        let cell = self.cell();
        match cell.header.has(Header::OUT_OF_LINE) {
            true => cell.buffer.get().bits() as usize + self.buffer_size() - cell.start.get() as usize,
            false => cell.room.get() as usize,
        }
    }

    fn is_terminated(self) -> bool {
        let len = self.terminator_len();
        // SAFETY: the bytes are within the cell or the buffer, which the heap has initialized.
        self.len() + len <= self.extent() && (0..len).all(|at| unsafe { *self.end().add(at) } == 0)
    }

    /// The pointer, where giving it changes nothing about the string's storage.
    #[inline]
    pub fn exposed_bytes(self) -> Option<*mut u8> {
        let cell = self.cell();
        let is_being_filled = cell.header.has(RESERVED) && cell.terminated_at.get() == self.end() as u16;
        if !cell.header.has(EXPOSED) || !(is_being_filled || self.is_terminated()) {
            return None;
        }
        if self.may_be_written_by_c() {
            self.set_validity(Validity::Unknown);
        }
        Some(cell.start.get())
    }

    /// The pointer, with a NUL put after the contents.
    pub fn expose(self, cx: &Cx) -> *mut u8 {
        let (cell, is_frozen) = (self.cell(), self.0.is_frozen());
        let may_stay_shared = is_frozen || cell.header.has(EXPOSED);
        if !(may_stay_shared && self.is_terminated()) {
            self.make_room(cx, self.len());
            // SAFETY: there is room, which is this string's alone.
            unsafe { self.end().write_bytes(0, self.terminator_len()) };
        }
        if !is_frozen && !cell.header.has(EXPOSED) {
            self.set_validity(Validity::Unknown);
        }
        cell.header.set(EXPOSED, true);
        cell.terminated_at.set(self.end() as u16);
        cell.start.get()
    }

    fn make_room(self, cx: &Cx, capacity: usize) {
        if !self.has_room(capacity + self.terminator_len()) {
            self.move_to_buffer(cx, capacity + self.terminator_len(), &[]);
        }
    }

    /// How many bytes C may write from the start.
    pub fn exposed_capacity(self) -> usize {
        if self.cell().header.has(Header::SHARED) {
            return self.len();
        }
        self.cell().header.set(RESERVED, true);
        self.extent().saturating_sub(self.terminator_len()).max(self.len())
    }

    /// Lets C write `extra` bytes past the contents, and the contents themselves.
    pub fn expose_room(self, cx: &Cx, extra: usize) {
        self.make_room(cx, self.len() + extra);
        if extra > 0 {
            self.cell().header.set(RESERVED, true);
        }
        if self.exposed_bytes().is_none() {
            self.expose(cx);
        }
        self.set_validity(Validity::Unknown);
    }

    /// Sets the length, keeping what C has written past the old one where the room was there.
    pub fn set_exposed_len(self, cx: &Cx, len: usize) {
        let cell = self.cell();
        if self.has_room(len) {
            cell.len.set(len);
        }
        cell.len.set(self.len().min(len));
        self.make_room(cx, len);
        cell.len.set(len);
        cell.header.set(RESERVED, true);
        self.set_validity(Validity::Unknown);
        self.expose(cx);
    }
}

//! Where a String's bytes are, so that memory follows what is kept.
//!
//! A part shares its owner's buffer only where it is most of that buffer, or a long end of it: a scanner that takes the
//! rest of its input again and again must not copy it each time. A String that shrinks lets go of its buffer.

use super::{INLINE_OFFSET, MAX_INLINE, Str};
use crate::heap::{Header, write_barrier};
use crate::{Cx, Value};

/// An end longer than this is shared, however large the buffer.
const LONG_TAIL: usize = 4096;

/// A buffer up to this size is kept for the next contents.
const SMALL_BUFFER: usize = 1024;

impl Str {
    /// The size of the buffer that this string keeps alive, or zero.
    pub(super) fn buffer_size(self) -> usize {
        if !self.cell().header.has(Header::OUT_OF_LINE) {
            return 0;
        }
        // SAFETY: the field of a string that is out of line holds a live cell.
        unsafe { lazuli_gc::cell_size(self.cell().buffer.get().bits() as *const u8) }
    }

    /// Whether a String of the bytes in `range` should point into this one's buffer.
    #[inline]
    pub(super) fn is_worth_sharing(self, range: &std::ops::Range<usize>) -> bool {
        if range.len() <= MAX_INLINE || self.may_be_written_by_c() {
            return false;
        }
        if range.end < self.len() {
            return range.len() > self.buffer_size() / 2;
        }
        // Sharing makes the owner's next append copy the whole, which a small end is not worth.
        let spares_owner = self.cell().header.has(Header::SHARED) || range.len() > self.len() / 8;
        range.len() > LONG_TAIL && spares_owner || range.len() > self.buffer_size() / 8
    }

    pub(super) fn share(self, owner: Str, bytes: &[u8]) {
        if !owner.cell().header.has(Header::OUT_OF_LINE) {
            unreachable!("inline contents are never longer than MAX_INLINE");
        }
        for cell in [owner.cell(), self.cell()] {
            cell.header.set(Header::SHARED | Header::OUT_OF_LINE, true);
            cell.room.set(0);
        }
        let cell = self.cell();
        cell.buffer.set(owner.cell().buffer.get());
        write_barrier(&cell.header, cell.buffer.get());
        cell.start.set(bytes.as_ptr().cast_mut());
        cell.len.set(bytes.len());
    }

    /// Gives up the buffer if the contents are only a small part of it.
    #[inline]
    pub fn shrink_to_fit(self, cx: &Cx) {
        if self.buffer_size() <= SMALL_BUFFER.max(3 * self.len()) {
            return;
        }
        if self.is_empty() { self.drop_buffer() } else { self.move_to_buffer(cx, self.len(), &[]) }
    }

    /// Makes this an empty string whose contents are inline.
    fn drop_buffer(self) {
        let cell = self.cell();
        // SAFETY: the handle is that of a live cell.
        let size = unsafe { lazuli_gc::cell_size(self.0.bits() as *const u8) };
        cell.header.set(Header::SHARED | Header::OUT_OF_LINE, false);
        cell.buffer.set(Value::FALSE);
        cell.start.set(cell.buffer.as_ptr().cast());
        cell.len.set(0);
        cell.room.set((size - INLINE_OFFSET).min(MAX_INLINE) as u32);
    }

    /// Makes the contents writable, with room for `extra` more bytes.
    #[inline]
    pub fn reserve(self, cx: &Cx, extra: usize) {
        if !self.has_room(self.len() + extra) {
            let spare = if extra == 0 { 0 } else { extra.max(self.len() / 2) };
            self.move_to_buffer(cx, self.len() + spare, &[]);
        }
    }

    /// Takes a script's word that the string will grow to `capacity`. Pages that are never written would still cost
    /// memory, so it is believed only as far as a small buffer, and doubling does the rest.
    pub fn expect_capacity(self, cx: &Cx, capacity: usize) {
        self.reserve(cx, capacity.min(SMALL_BUFFER / 2).saturating_sub(self.len()));
    }

    #[inline]
    pub(super) fn has_room(self, len: usize) -> bool {
        let cell = self.cell();
        if cell.room.get() != u32::MAX {
            return len <= cell.room.get() as usize && !cell.header.has(Header::SHARED);
        }
        len + 8 <= self.buffer_size()
    }

    /// `extra` is copied before the buffer field overwrites inline contents that it may point to.
    #[inline(never)]
    pub(super) fn move_to_buffer(self, cx: &Cx, capacity: usize, extra: &[u8]) {
        let (buffer, start, room) = cx.new_buffer(capacity.max(24));
        let (cell, len) = (self.cell(), self.len());
        // SAFETY: the buffer is fresh, with room for both parts.
        unsafe {
            start.copy_from_nonoverlapping(cell.start.get(), len);
            start.add(len).copy_from_nonoverlapping(extra.as_ptr(), extra.len());
        }
        cell.start.set(start);
        cell.len.set(len + extra.len());
        cell.room.set(u32::try_from(room).unwrap_or(u32::MAX));
        cell.buffer.set(buffer);
        cell.header.set(Header::OUT_OF_LINE, true);
        cell.header.set(Header::SHARED, false);
        write_barrier(&cell.header, buffer);
    }
}

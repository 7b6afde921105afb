//! Which buffers an Array keeps. Long copies and slices share one until one of them writes. No Array keeps a large buffer
//! for a small part of it: such a slice is a copy, and an Array that shrinks moves out.

use super::Array;
use crate::heap::Header;
use crate::{Cx, Value};

/// Copying fewer elements costs less than having to copy them at the next write.
const FEWEST_SHARED: usize = 256;
/// A buffer up to this many elements is kept, however few are in use.
const MOST_IDLE: usize = 256;
/// A larger one is kept while one in this many is in use.
const SPARSEST: usize = 8;
/// Removing single elements looks at the buffer only at the lengths that leave this remainder. It is not zero, since
/// short stacks and queues are often empty.
pub const TRIM_PHASE: usize = 31;
pub const TRIM_PERIOD: usize = 64;
/// Up to this length, a copy of a buffer that `WAS_WRITTEN` is made at once.
const MOST_COPIED_EAGERLY: usize = 1024;
/// Marks a buffer whose elements have been shared and then written. Copies of it are likely to be written too, and a
/// compiled loop that has met a shared array is slower from then on.
const WAS_WRITTEN: u32 = Header::FIRST_OWN_FLAG;

impl Array {
    /// A plain Array with the same elements.
    #[inline]
    pub fn copy(self, cx: &Cx) -> Array {
        let may_be_eager = (FEWEST_SHARED..=MOST_COPIED_EAGERLY).contains(&self.len());
        if !may_be_eager || !self.buffer_header().is_some_and(|it| it.has(WAS_WRITTEN)) {
            return self.part(cx, 0..self.len());
        }
        let copy = cx.array(self.as_slice(cx));
        copy.buffer_header().inspect(|it| it.set(WAS_WRITTEN, true));
        copy
    }

    fn buffer_header(&self) -> Option<&Header> {
        self.cell().header.has(Header::OUT_OF_LINE).then(|| self.cell().buffer.get().header()).flatten()
    }

    /// Whether `len` of its elements are too few to keep its buffer alive for.
    fn is_sparse_with(self, len: usize) -> bool {
        let Some(buffer) = self.buffer_header() else { return false };
        // SAFETY: a header is the start of a live cell.
        let room = unsafe { lazuli_gc::cell_size(std::ptr::from_ref(buffer).cast()) } / 8;
        room > MOST_IDLE && len < room / SPARSEST
    }

    /// Moves to a smaller buffer if most of this one is unused.
    pub fn trim(self, cx: &Cx) {
        if self.is_sparse_with(self.len()) {
            self.move_to_buffer(cx, 0, (2 * self.len()).max(1));
        }
    }

    /// `trim`, at next to no cost, for after `pop` and `shift`.
    #[inline]
    pub fn trim_after_removal(self, cx: &Cx) {
        if self.len() % TRIM_PERIOD == TRIM_PHASE {
            self.trim(cx);
        }
    }

    /// Removes all elements, and lets go of a large buffer.
    #[inline]
    pub fn clear(self) {
        let cell = self.cell();
        cell.len.set(0);
        if self.is_sparse_with(0) {
            cell.header.set(Header::OUT_OF_LINE | Header::SHARED, false);
            cell.start.set(cell.buffer.as_ptr());
            cell.capacity.set(1);
        }
    }

    /// A plain Array of those elements, which must be in range.
    #[inline]
    pub fn part(self, cx: &Cx, range: std::ops::Range<usize>) -> Array {
        let values = &self.as_slice(cx)[range];
        if values.len() < FEWEST_SHARED || self.is_sparse_with(values.len()) {
            return cx.array(values);
        }
        let part = cx.array_with_capacity(1);
        part.share(self, values);
        part
    }

    /// Takes the elements of `source`.
    pub fn replace(self, cx: &Cx, source: Array) {
        if source.len() >= FEWEST_SHARED {
            self.share(source, source.as_slice(cx));
            self.cell().header.remember();
        } else if self != source {
            self.clear();
            self.extend(cx, source.as_slice(cx));
        }
    }

    /// `values` are in the buffer of `owner`.
    fn share(self, owner: Array, values: &[Value]) {
        for cell in [owner.cell(), self.cell()] {
            cell.header.set(Header::SHARED | Header::OUT_OF_LINE, true);
            cell.capacity.set(0);
        }
        let cell = self.cell();
        cell.buffer.set(owner.cell().buffer.get());
        cell.start.set(values.as_ptr().cast_mut());
        cell.len.set(values.len() as u32);
    }

    #[inline]
    pub(super) fn is_shared(self) -> bool {
        self.cell().header.has(Header::SHARED)
    }

    #[inline]
    pub fn unshare(self, cx: &Cx) {
        if self.is_shared() {
            self.move_to_buffer(cx, 0, self.len().max(1));
        }
    }

    /// Notes that its shared elements are about to move to `buffer`, to be written.
    pub(super) fn note_unsharing(self, buffer: Value) {
        for header in [self.buffer_header(), buffer.header()].into_iter().flatten() {
            header.set(WAS_WRITTEN, true);
        }
    }
}

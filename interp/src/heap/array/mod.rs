//! Arrays. Short ones keep their elements in their own cell; `shift` and `unshift` move the start.
//!
//! Setters here do not check for frozenness: `Cx::check_mutable` does.

mod sharing;

use std::cell::Cell;

use lazuli_gc::Slice;
pub use sharing::{TRIM_PERIOD, TRIM_PHASE};

use super::{ClassKey, Header, handle, write_barrier};
use crate::{Class, Cx, Tracer, Value};

#[repr(C)]
pub struct ArrayCell {
    header: Header,
    start: Cell<*mut Value>,
    len: Cell<u32>,
    /// Elements that fit from `start` on; none while shared.
    capacity: Cell<u32>,
    /// The buffer, or the first element of contents that are inline.
    buffer: Cell<Value>,
}

pub const START_OFFSET: i32 = std::mem::offset_of!(ArrayCell, start) as i32;
pub const LEN_OFFSET: i32 = std::mem::offset_of!(ArrayCell, len) as i32;
pub const CAPACITY_OFFSET: i32 = std::mem::offset_of!(ArrayCell, capacity) as i32;
pub const INLINE_OFFSET: usize = std::mem::offset_of!(ArrayCell, buffer);
pub const MAX_INLINE: usize = 13;
/// The size of a cell for that many inline elements. An empty array is about to grow.
#[inline]
pub const fn cell_size(len: usize) -> usize {
    lazuli_gc::rounded_size(INLINE_OFFSET + 8 * if len == 0 { 3 } else { len })
}

handle!(
    /// An Array. It is also the vector to use for values that must survive a call into Ruby.
    Array, ArrayCell, Array, as_array
);

impl Cx {
    #[inline]
    pub fn array(&self, values: &[Value]) -> Array {
        let array = self.array_with_capacity(values.len());
        let start = array.cell().start.get();
        if values.len() <= 4 {
            // A call to memcpy costs more than the copy.
            for (index, &value) in values.iter().enumerate().take(4) {
                // SAFETY: the array is fresh, with room for the values.
                unsafe { start.add(index).write(value) };
            }
        } else {
            // SAFETY: as above.
            unsafe { start.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        }
        array.cell().len.set(values.len() as u32);
        array
    }

    pub fn array_from<T: Into<Value>>(&self, values: impl IntoIterator<Item = T>) -> Array {
        let mut values = values.into_iter();
        let least = values.size_hint().0;
        let array = self.array_with_capacity(least);
        let (start, mut len) = (array.cell().start.get(), 0);
        while len < least
            && let Some(value) = values.next()
        {
            // SAFETY: the array is fresh, with room for `least` values, and nothing collects meanwhile.
            unsafe { start.add(len).write(value.into()) };
            len += 1;
        }
        array.cell().len.set(len as u32);
        values.for_each(|value| array.push(self, value.into()));
        array
    }

    /// An empty Array. Where a script chose the capacity, call `check_array_size` first.
    #[inline]
    pub fn array_with_capacity(&self, capacity: usize) -> Array {
        let size = cell_size(if capacity <= MAX_INLINE { capacity } else { 1 });
        let array = Array(self.new_cell(ClassKey::ARRAY, 0, size));
        let cell = array.cell();
        cell.start.set(cell.buffer.as_ptr());
        cell.capacity.set(((size - INLINE_OFFSET) / 8) as u32);
        if capacity > MAX_INLINE {
            array.move_to_buffer(self, 0, capacity);
        }
        array
    }

    /// An empty instance of Array or a subclass.
    pub fn allocate_array(&self, class: Class) -> Array {
        let array = self.array_with_capacity(0);
        array.cell().header.set_class_index(class.index);
        array
    }
}

impl Array {
    pub const MAX_LEN: usize = u32::MAX as usize;

    #[inline]
    pub fn len(self) -> usize {
        self.cell().len.get() as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The elements. Borrowing the context keeps Ruby code, which could drop them, from running meanwhile.
    #[inline]
    pub fn as_slice(self, _: &Cx) -> &[Value] {
        self.elements()
    }

    /// For reordering the elements. To store other values use `set` or `splice`, which have the barrier.
    pub fn reorder(self, cx: &Cx, reorder: impl FnOnce(&mut [Value])) {
        self.unshare(cx);
        self.cell().header.remember();
        reorder(self.elements());
    }

    #[inline]
    pub(crate) fn elements<'a>(self) -> &'a mut [Value] {
        // SAFETY: `len` elements from `start` are initialized; callers keep the borrow short.
        unsafe { std::slice::from_raw_parts_mut(self.cell().start.get(), self.len()) }
    }

    /// Reads the length anew at each step, so Ruby code may run in between.
    pub fn iter(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| self.get(index))
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Value> {
        self.elements().get(index).copied()
    }

    /// Ruby's `[]`: a negative index counts from the end, and one out of range gives nil.
    #[inline]
    pub fn at(self, index: i64) -> Value {
        let index = if index < 0 { index + self.len() as i64 } else { index };
        self.get(index as usize).unwrap_or(Value::NIL)
    }

    pub fn last(self) -> Option<Value> {
        self.elements().last().copied()
    }

    /// Stores at `index`, first growing with nils if that is past the end.
    #[inline]
    pub fn set(self, cx: &Cx, index: usize, value: Value) {
        if index >= self.len() {
            self.resize(cx, index + 1, Value::NIL);
        }
        self.unshare(cx);
        self.elements()[index] = value;
        write_barrier(&self.cell().header, value);
    }

    #[inline]
    pub fn push(self, cx: &Cx, value: Value) {
        self.reserve(cx, 1);
        let cell = self.cell();
        // SAFETY: there is room for one more.
        unsafe { cell.start.get().add(self.len()).write(value) };
        cell.len.set(cell.len.get() + 1);
        write_barrier(&cell.header, value);
    }

    #[inline]
    pub fn pop(self) -> Option<Value> {
        let last = self.last()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    pub fn shift(self) -> Option<Value> {
        let first = self.get(0)?;
        self.move_start(1);
        Some(first)
    }

    pub fn unshift(self, cx: &Cx, value: Value) {
        let len = self.len();
        if len >= MAX_INLINE.min(self.cell().capacity.get() as usize) {
            return self.splice(cx, 0..0, &[value]);
        }
        // Passing a few elements along is quicker than any call.
        let last = self.elements().iter_mut().fold(value, |carried, element| std::mem::replace(element, carried));
        self.push(cx, last);
        write_barrier(&self.cell().header, value);
    }

    pub fn extend(self, cx: &Cx, values: &[Value]) {
        self.splice(cx, self.len()..self.len(), values);
    }

    #[inline]
    pub fn truncate(self, len: usize) {
        self.cell().len.set(self.len().min(len) as u32);
    }

    pub fn resize(self, cx: &Cx, len: usize, filler: Value) {
        let old = self.len();
        self.reserve(cx, len.saturating_sub(old));
        self.cell().len.set(len as u32);
        if len > old {
            self.elements()[old..].fill(filler);
            write_barrier(&self.cell().header, filler);
        }
    }

    /// Replaces the elements in `range` with `values`, which may be this array's own.
    pub fn splice(self, cx: &Cx, range: std::ops::Range<usize>, values: &[Value]) {
        let old = self.len();
        if self.elements().as_ptr_range().contains(&values.as_ptr()) {
            return self.splice(cx, range, cx.array(values).as_slice(cx));
        }
        let growth = values.len() as isize - range.len() as isize;
        if self.is_shared() {
            match values {
                [] if range.start == 0 => return self.move_start(-growth),
                [] if range.end == old => return self.truncate(range.start),
                _ => self.move_to_buffer(cx, 0, old + values.len()),
            }
        }
        if range.start == 0 && range.end < old && (growth <= 0 || old > MAX_INLINE) {
            if growth > self.headroom() as isize {
                self.move_to_buffer(cx, values.len() + old / 2, old + old / 2);
            }
            self.move_start(-growth);
        } else {
            self.reserve(cx, growth.max(0) as usize);
            let start = self.cell().start.get();
            // SAFETY: `range` is within the old length, and there is room for the new one.
            unsafe { start.add(range.start + values.len()).copy_from(start.add(range.end), old - range.end) };
            self.cell().len.set(old.strict_add_signed(growth) as u32);
        }
        self.elements()[range.start..][..values.len()].copy_from_slice(values);
        if self.cell().header.has(lazuli_gc::WATCHED.into()) {
            values.iter().for_each(|&value| write_barrier(&self.cell().header, value));
        }
    }

    /// Free elements before the start.
    fn headroom(self) -> usize {
        let cell = self.cell();
        if !cell.header.has(Header::OUT_OF_LINE) {
            return 0;
        }
        (cell.start.get() as usize - cell.buffer.get().bits() as usize) / 8 - 1
    }

    fn move_start(self, by: isize) {
        let cell = self.cell();
        cell.start.set(cell.start.get().wrapping_offset(by));
        cell.len.set((cell.len.get() as isize - by) as u32);
        if !self.is_shared() {
            cell.capacity.set(u32::try_from(cell.capacity.get() as isize - by).unwrap_or(u32::MAX));
        }
    }

    #[inline]
    pub fn reserve(self, cx: &Cx, extra: usize) {
        if self.len() + extra > self.cell().capacity.get() as usize {
            self.grow(cx, extra);
        }
    }

    #[inline(never)]
    fn grow(self, cx: &Cx, extra: usize) {
        let needed = self.len() + extra;
        assert!(needed <= Array::MAX_LEN, "an array cannot hold {needed} elements");
        self.move_to_buffer(cx, 0, needed.max(2 * self.len()).max(7));
        cx.heap.expect_request(4 * 8 * self.len());
    }

    #[inline(never)]
    fn move_to_buffer(self, cx: &Cx, headroom: usize, capacity: usize) {
        let (buffer, start, bytes) = cx.new_buffer((headroom + capacity) * 8);
        let (cell, start) = (self.cell(), start.cast::<Value>().wrapping_add(headroom));
        if self.is_shared() {
            self.note_unsharing(buffer);
        }
        // SAFETY: the buffer is fresh, with room for the elements.
        unsafe { start.copy_from_nonoverlapping(cell.start.get(), self.len()) };
        cell.start.set(start);
        cell.capacity.set(u32::try_from(bytes / 8 - headroom).unwrap_or(u32::MAX));
        cell.buffer.set(buffer);
        cell.header.set(Header::OUT_OF_LINE, true);
        cell.header.set(Header::SHARED, false);
        write_barrier(&cell.header, buffer);
    }

    #[inline]
    pub(super) fn trace_contents(self, tracer: &mut Tracer) -> Slice {
        let cell = self.cell();
        if cell.header.has(Header::OUT_OF_LINE) {
            tracer.leaf(cell.buffer.get().bits());
        }
        self.row()
    }

    #[inline(always)]
    pub(super) fn row(self) -> Slice {
        // SAFETY: the elements are initialized, and nothing moves them during a collection.
        unsafe { Slice::new(self.cell().start.get().cast(), self.len()) }
    }
}

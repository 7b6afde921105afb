//! Strings: bytes, an encoding and a cached validity.
//!
//! Short contents sit in the cell and are copied. Longer ones sit in a buffer that copies and substrings
//! share until one of them writes. Setters here do not check for frozenness: `Cx::check_mutable` does.

mod borrowing;
mod exposure;
mod interning;
mod joining;
mod snapshot;
mod storage;

use std::cell::Cell;

use lazuli_text::{Encoding, Validity};
pub use snapshot::Snapshot;

use super::{ClassKey, Header, Kind, handle};
use crate::{Class, Cx, Tracer, Value};

#[repr(C)]
pub struct StringCell {
    header: Header,
    start: Cell<*mut u8>,
    len: Cell<usize>,
    /// Writable bytes from `start`, saturating; none while shared.
    room: Cell<u32>,
    encoding: Cell<Encoding>,
    validity: Cell<Validity>,
    /// For `exposure`: the low bits of the address at which a NUL was last put after the contents.
    terminated_at: Cell<u16>,
    /// The buffer, or the first bytes of contents that are inline.
    buffer: Cell<Value>,
}

pub const START_OFFSET: i32 = std::mem::offset_of!(StringCell, start) as i32;
pub const LEN_OFFSET: i32 = std::mem::offset_of!(StringCell, len) as i32;
pub const ROOM_OFFSET: i32 = std::mem::offset_of!(StringCell, room) as i32;
pub const ENCODING_OFFSET: i32 = std::mem::offset_of!(StringCell, encoding) as i32;
pub const VALIDITY_OFFSET: i32 = std::mem::offset_of!(StringCell, validity) as i32;
const INLINE_OFFSET: usize = std::mem::offset_of!(StringCell, buffer);
const MAX_INLINE: usize = 128;
/// A literal of a file with no `frozen_string_literal` comment, which has not been written to.
pub const CHILLED: u32 = Header::FIRST_OWN_FLAG;
/// It is chilled because `Symbol#to_s` made it, and not as a literal.
const FROM_SYMBOL: u32 = Header::FIRST_OWN_FLAG << 1;

handle!(
    /// A String.
    Str, StringCell, String, as_str
);

/// As `memmove`, without its call for the short pieces that most strings are made of.
///
/// # Safety
/// `target` must have room for `bytes`.
#[inline(always)]
unsafe fn copy_bytes(target: *mut u8, bytes: &[u8]) {
    /// Copies up to two `T`s' worth of bytes, as a first and a last `T` that may overlap.
    #[inline(always)]
    unsafe fn copy_ends<T>(target: *mut u8, bytes: &[u8]) {
        let offsets = [0, bytes.len() - size_of::<T>()];
        // SAFETY: both are inside `bytes`, and inside the room at `target`.
        unsafe {
            let [first, last] = offsets.map(|at| bytes.as_ptr().add(at).cast::<T>().read_unaligned());
            target.cast::<T>().write_unaligned(first);
            target.add(offsets[1]).cast::<T>().write_unaligned(last);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match bytes.len() {
            17.. => target.copy_from(bytes.as_ptr(), bytes.len()),
            8.. => copy_ends::<u64>(target, bytes),
            4.. => copy_ends::<u32>(target, bytes),
            2.. => copy_ends::<u16>(target, bytes),
            1 => *target = bytes[0],
            0 => {}
        }
    }
}

impl Cx {
    /// A UTF-8 String.
    pub fn string(&self, text: impl AsRef<[u8]>) -> Str {
        self.string_in(text.as_ref(), Encoding::UTF_8)
    }

    #[inline]
    pub fn string_in(&self, bytes: &[u8], encoding: Encoding) -> Str {
        let string = self.string_with_capacity(bytes.len(), encoding);
        // SAFETY: the string is fresh, with room for these bytes.
        unsafe { copy_bytes(string.cell().start.get(), bytes) };
        string.cell().len.set(bytes.len());
        string
    }

    /// An empty String. Where a script chose the capacity, call `check_allocation` first.
    #[inline]
    pub fn string_with_capacity(&self, capacity: usize, encoding: Encoding) -> Str {
        let inline = if capacity <= MAX_INLINE { capacity.max(8) } else { 8 };
        let size = lazuli_gc::rounded_size(INLINE_OFFSET + inline);
        let string = Str(self.new_cell(ClassKey::STRING, 0, size));
        let cell = string.cell();
        cell.start.set(cell.buffer.as_ptr().cast());
        cell.room.set((size - INLINE_OFFSET) as u32);
        cell.encoding.set(encoding);
        if capacity > MAX_INLINE {
            string.move_to_buffer(self, capacity, &[]);
        }
        string
    }

    /// An empty instance of String or a subclass.
    pub fn allocate_string(&self, class: Class) -> Str {
        let string = self.string_with_capacity(0, Encoding::BINARY);
        string.cell().header.set_class_index(class.index);
        string
    }
}

impl Str {
    /// The contents for a message, with what is not UTF-8 replaced.
    pub fn lossy(self) -> String {
        String::from_utf8_lossy(self.contents()).into_owned()
    }

    /// The length in bytes.
    #[inline]
    pub fn len(self) -> usize {
        self.cell().len.get()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn encoding(self) -> Encoding {
        self.cell().encoding.get()
    }

    pub fn set_encoding(self, encoding: Encoding) {
        self.cell().encoding.set(encoding);
        if self.known_validity() != Validity::Ascii || !encoding.is_ascii_compatible() {
            self.set_validity(Validity::Unknown);
        }
    }

    /// Never `Unknown`: the bytes are scanned if need be.
    #[inline]
    pub fn validity(self) -> Validity {
        if self.known_validity() == Validity::Unknown {
            self.set_validity(self.encoding().validity(self.contents()));
        }
        self.known_validity()
    }

    #[inline]
    pub fn known_validity(self) -> Validity {
        self.cell().validity.get()
    }

    /// Records what the caller knows about the bytes that it wrote.
    #[inline]
    pub fn set_validity(self, validity: Validity) {
        self.cell().validity.set(validity);
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        self.validity() == Validity::Ascii
    }

    pub fn is_chilled(self) -> bool {
        self.cell().header.has(CHILLED)
    }

    pub fn set_chilled(self, chilled: bool) {
        self.cell().header.set(CHILLED, chilled);
    }

    pub fn is_from_symbol(self) -> bool {
        self.cell().header.has(FROM_SYMBOL)
    }

    pub fn set_from_symbol(self, from_symbol: bool) {
        self.cell().header.set(FROM_SYMBOL, from_symbol);
    }

    /// Ruby's `==`: the same bytes, in encodings that can be compared.
    #[inline]
    pub fn equals(self, other: Str) -> bool {
        self.contents() == other.contents()
            && (self.encoding() == other.encoding() || self.is_empty() || self.is_ascii() && other.is_ascii())
    }

    /// The order of the bytes alone.
    #[inline]
    pub fn compare_bytes(self, other: Str) -> std::cmp::Ordering {
        self.contents().cmp(other.contents())
    }

    /// The same for Strings that are equal.
    #[inline]
    pub fn hash_code(self, cx: &Cx) -> u64 {
        let code = cx.hash_bytes(self.contents());
        let is_like_utf8 = self.encoding() == Encoding::UTF_8 || self.is_empty() || self.is_ascii();
        if is_like_utf8 { code } else { cx.hash_word(code ^ u64::from(self.encoding().index())) }
    }

    /// A plain String with the same contents.
    #[inline]
    pub fn copy(self, cx: &Cx) -> Str {
        let is_short = self.len() <= MAX_INLINE;
        let copy =
            if is_short { cx.string_in(self.contents(), self.encoding()) } else { self.substring(cx, 0..self.len()) };
        copy.set_validity(self.known_validity());
        copy
    }

    /// The frozen copy that a Hash keeps. A literal has one already.
    #[inline]
    pub(crate) fn as_key(self, cx: &Cx) -> Str {
        if self.is_chilled() {
            return cx.interned_string(self.contents(), self.encoding());
        }
        let copy = self.copy(cx);
        copy.value().freeze();
        copy
    }

    /// A plain String of those bytes, which must be in range.
    #[inline]
    pub fn substring(self, cx: &Cx, range: std::ops::Range<usize>) -> Str {
        let bytes = &self.contents()[range.clone()];
        let shares = self.is_worth_sharing(&range);
        let part = cx.string_in(if shares { &[] } else { bytes }, self.encoding());
        if shares {
            part.share(self, bytes);
            part.set_validity(self.validity_of(range));
        } else if self.known_validity() == Validity::Ascii {
            part.set_validity(Validity::Ascii);
        }
        part
    }

    /// What follows for a part from what is known of the whole, with a scan only as far as the first wide character.
    pub fn validity_of(self, range: std::ops::Range<usize>) -> Validity {
        let splits_char = |at: usize| self.contents().get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
        match self.known_validity() {
            known if range.len() == self.len() || known == Validity::Ascii => known,
            Validity::Valid if self.encoding().is_utf8() && !splits_char(range.start) && !splits_char(range.end) => {
                // The shorter side often settles it: if all that is cut off is ASCII, the rest is not.
                let outside = [&self.contents()[..range.start], &self.contents()[range.end..]];
                let keeps_wide = range.len() > self.len() / 2 && outside.iter().all(|side| side.is_ascii());
                if keeps_wide || !self.contents()[range].is_ascii() { Validity::Valid } else { Validity::Ascii }
            }
            _ => Validity::Unknown,
        }
    }

    /// Takes the contents and encoding of `source`.
    pub fn replace(self, cx: &mut Cx, source: Str) {
        if self == source {
            return;
        }
        if source.is_worth_sharing(&(0..source.len())) {
            self.share(source, source.contents());
        } else {
            self.set_bytes(cx, source.contents());
            self.shrink_to_fit(cx);
        }
        self.cell().encoding.set(source.encoding());
        self.set_validity(source.known_validity());
    }

    pub fn set_bytes(self, cx: &mut Cx, bytes: &[u8]) {
        self.cell().len.set(0);
        self.append(cx, bytes);
    }

    /// Writes one byte, which must be in range, and keeps the validity where that follows without a scan.
    #[inline]
    pub fn set_byte(self, cx: &mut Cx, at: usize, byte: u8) {
        let validity = match self.known_validity() {
            Validity::Ascii if byte.is_ascii() => Validity::Ascii,
            Validity::Valid if (byte | self.contents()[at]).is_ascii() && self.encoding().is_utf8() => Validity::Valid,
            _ => Validity::Unknown,
        };
        self.as_bytes_mut(cx)[at] = byte;
        self.set_validity(validity);
    }

    /// Appends bytes, which may be this string's own. The validity becomes unknown.
    #[inline]
    pub fn append(self, cx: &Cx, bytes: &[u8]) {
        let (cell, len) = (self.cell(), self.len());
        if self.has_room(len + bytes.len()) {
            // SAFETY: there is room after the contents.
            unsafe { copy_bytes(cell.start.get().add(len), bytes) };
            cell.len.set(len + bytes.len());
        } else {
            self.move_to_buffer(cx, (len + bytes.len()).max(2 * len), bytes);
        }
        self.set_validity(Validity::Unknown);
    }

    /// Appends as many bytes as `fill` says that it has written, which is given room for `most`. The room holds zeroes
    /// or what this string once held.
    pub fn append_with<E>(
        self,
        cx: &mut Cx,
        most: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<usize, E> {
        self.reserve(cx, most);
        let (cell, len) = (self.cell(), self.len());
        // SAFETY: the room is this string's alone, and the heap zeroed it before handing it out.
        let room = unsafe { std::slice::from_raw_parts_mut(cell.start.get().add(len), most) };
        let filled = fill(room)?.min(most);
        cell.len.set(len + filled);
        self.set_validity(Validity::Unknown);
        Ok(filled)
    }

    /// Cuts the contents short, or pads them with zero bytes.
    pub fn resize(self, cx: &mut Cx, len: usize) {
        let old = self.len();
        self.reserve_if_growing(cx, len);
        self.cell().len.set(len);
        if len > old {
            self.as_bytes_mut(cx)[old..].fill(0);
        } else if self.known_validity() != Validity::Ascii {
            self.set_validity(Validity::Unknown);
        }
    }

    /// Replaces the bytes in `range` with those of `source`.
    pub fn splice(self, cx: &mut Cx, range: std::ops::Range<usize>, source: Str) {
        let source = if source == self { source.copy(cx) } else { source };
        let (old, bytes) = (self.len(), source.contents());
        let len = old - range.len() + bytes.len();
        self.resize(cx, len.max(old));
        let contents = self.as_bytes_mut(cx);
        contents.copy_within(range.end..old, range.start + bytes.len());
        contents[range.start..][..bytes.len()].copy_from_slice(bytes);
        self.cell().len.set(len);
        if len < old {
            self.shrink_to_fit(cx);
        }
    }

    fn reserve_if_growing(self, cx: &Cx, len: usize) {
        if len > self.len() {
            self.reserve(cx, len - self.len());
        }
    }

    #[inline]
    pub(super) fn trace_contents(self, tracer: &mut Tracer) {
        debug_assert!(self.0.kind() == Kind::String);
        if self.cell().header.has(Header::OUT_OF_LINE) {
            tracer.leaf(self.cell().buffer.get().bits());
        }
    }
}

//! Turning Ruby's indexes into byte offsets, and back.
//!
//! In multibyte text that takes a scan. So that a loop over one long string stays linear, the VM keeps a bookmark in
//! the string that it scanned last.

use std::cell::Cell;
use std::ops::Range;

use crate::{Core, Cx, Extension, Result, Str, Thrown, Trace, Validity, Value};

/// A scan shorter than this is not worth a look at the bookmark.
const LONG_SCAN: usize = 256;

#[derive(Default, Trace)]
struct Bookmark {
    /// A copy that shares the string's buffer. While it lives, no other contents can have the same address.
    text: Cell<Value>,
    chars: Cell<usize>,
    bytes: Cell<usize>,
    total_chars: Cell<Option<usize>>,
    /// The address and length of the last string scanned without a bookmark, and how much of it has been.
    candidate: Cell<(usize, usize)>,
    scanned: Cell<usize>,
}

impl Extension for Bookmark {}

impl Bookmark {
    /// The bookmark in `text`, of which the caller would otherwise scan about `distance` bytes.
    fn of(cx: &Cx, text: Str, distance: usize) -> Option<&Bookmark> {
        if distance.min(text.len()) < LONG_SCAN || text.validity() != Validity::Valid {
            return None;
        }
        let (this, place) = (cx.state::<Bookmark>(), |it: Str| (it.as_bytes(cx).as_ptr() as usize, it.len()));
        if this.text.get().as_str().is_some_and(|it| place(it) == place(text) && it.encoding() == text.encoding()) {
            return Some(this);
        }
        let earlier = if this.candidate.replace(place(text)) == place(text) { this.scanned.get() } else { 0 };
        this.scanned.set(earlier + distance.min(text.len()));
        // Sharing makes the next write copy the string, so wait until scans have cost more than that.
        (earlier > text.len()).then(|| {
            this.text.set(text.copy(cx).value());
            this.total_chars.set(None);
            this.move_to(0, 0);
            this
        })
    }

    fn move_to(&self, chars: usize, bytes: usize) {
        self.chars.set(chars);
        self.bytes.set(bytes);
    }
}

/// Whether each character is one byte.
#[inline]
pub fn is_narrow(text: Str) -> bool {
    text.encoding().is_single_byte() || text.is_ascii()
}

#[inline]
pub fn char_count(cx: &Cx, text: Str) -> usize {
    if is_narrow(text) {
        return text.len();
    }
    let count = || text.encoding().char_count(text.as_bytes(cx), text.validity());
    let Some(mark) = Bookmark::of(cx, text, text.len()) else { return count() };
    let total = mark.total_chars.get().unwrap_or_else(count);
    mark.total_chars.set(Some(total));
    total
}

/// The number of characters before the byte at `offset`.
#[inline]
pub fn char_index(cx: &Cx, text: Str, offset: usize) -> usize {
    if is_narrow(text) {
        return offset;
    }
    let count = |range: Range<usize>| text.encoding().char_count(&text.as_bytes(cx)[range], text.validity());
    let Some(mark) = Bookmark::of(cx, text, offset) else { return count(0..offset) };
    let (chars, bytes) = (mark.chars.get(), mark.bytes.get());
    let index = if offset >= bytes { chars + count(bytes..offset) } else { chars - count(offset..bytes) };
    mark.move_to(index, offset);
    index
}

/// The offset `count` characters after `from`.
pub fn forward(cx: &Cx, text: Str, from: usize, count: usize) -> Option<usize> {
    Some(from + text.encoding().char_offset(&text.as_bytes(cx)[from..], text.validity(), count)?)
}

/// Whether stepping back over a character is cheap and agrees with stepping forward.
fn is_reversible(text: Str) -> bool {
    text.encoding().is_unicode() && text.validity() == Validity::Valid
}

fn backward(cx: &Cx, text: Str, from: usize, count: usize) -> Option<usize> {
    (0..count).try_fold(from, |at, _| Some(text.encoding().char_start(text.as_bytes(cx), at.checked_sub(1)?)))
}

fn wide_offset(cx: &Cx, text: Str, index: i64) -> Option<usize> {
    let distance = index.unsigned_abs() as usize;
    let index = match index {
        0.. => distance,
        _ if distance < LONG_SCAN && is_reversible(text) => return backward(cx, text, text.len(), distance),
        _ => char_count(cx, text).checked_sub(distance)?,
    };
    let Some(mark) = Bookmark::of(cx, text, index) else { return forward(cx, text, 0, index) };
    let (chars, bytes) = (mark.chars.get(), mark.bytes.get());
    let offset = match index.checked_sub(chars) {
        Some(ahead) => forward(cx, text, bytes, ahead),
        None if chars - index < index / 16 && is_reversible(text) => backward(cx, text, bytes, chars - index),
        None => forward(cx, text, 0, index),
    }?;
    mark.move_to(index, offset);
    Some(offset)
}

/// What an index counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Byte,
    Char,
}

impl Unit {
    /// The byte offset for an index, which counts from the end if it is negative. The end itself is in range.
    #[inline]
    pub fn offset(self, cx: &Cx, text: Str, index: i64) -> Option<usize> {
        if self == Unit::Char && !is_narrow(text) {
            return wide_offset(cx, text, index);
        }
        let offset = (if index < 0 { index + text.len() as i64 } else { index }) as usize;
        (offset <= text.len()).then_some(offset)
    }

    #[inline]
    pub fn index(self, cx: &Cx, text: Str, offset: usize) -> usize {
        if self == Unit::Char { char_index(cx, text, offset) } else { offset }
    }

    /// The offset `count` units after `from`, or the end.
    #[inline]
    fn advance(self, cx: &Cx, text: Str, from: usize, count: usize) -> usize {
        if self == Unit::Char && !is_narrow(text) {
            return forward(cx, text, from, count).unwrap_or(text.len());
        }
        from.saturating_add(count).min(text.len())
    }
}

/// A part of a string as arguments name it. They are converted before the string is read.
#[derive(Clone, Copy)]
pub enum Extent {
    One(i64),
    Count { start: i64, count: i64 },
    Between { first: i64, last: i64, excludes_last: bool },
}

impl Extent {
    /// From an index, a Range, or an index and a count.
    #[inline]
    pub fn new(cx: &mut Cx, index: Value, count: Option<Value>) -> Result<Extent> {
        if let Some(count) = count {
            return Ok(Extent::Count { start: cx.to_i64(index)?, count: cx.to_i64(count)? });
        }
        match cx.try_to_range(index)? {
            Some(range) => Extent::of_range(cx, range),
            None => cx.to_i64(index).map(Extent::One),
        }
    }

    #[inline]
    pub fn of_range(cx: &mut Cx, range: crate::Range) -> Result<Extent> {
        let first = range.begin.non_nil().map_or(Ok(0), |it| cx.to_i64(it))?;
        let Some(last) = range.end.non_nil() else { return Ok(Extent::Count { start: first, count: i64::MAX }) };
        Ok(Extent::Between { first, last: cx.to_i64(last)?, excludes_last: range.excludes_end })
    }

    /// `new` for reading. A Range is measured against the size that `text` has before a `to_int` can change it.
    #[inline]
    pub fn to_read(cx: &mut Cx, text: Str, unit: Unit, index: Value, count: Option<Value>) -> Result<Extent> {
        let is_plain = |end: Value| end.is_fixnum() || end.is_nil();
        if count.is_some() {
            return Extent::new(cx, index, count);
        }
        let Some(range) = cx.try_to_range(index)? else { return cx.to_i64(index).map(Extent::One) };
        if is_plain(range.begin) && is_plain(range.end) {
            return Extent::of_range(cx, range);
        }
        let before = text.copy(cx);
        Ok(Extent::of_range(cx, range)?.locate(cx, before, unit).map_or(Extent::One(i64::MAX), |bytes| {
            let [start, end] = [bytes.start, bytes.end].map(|offset| unit.index(cx, before, offset) as i64);
            Extent::Count { start, count: end - start }
        }))
    }

    /// The bytes that it covers. `One` at the very end covers none.
    #[inline]
    pub fn locate(self, cx: &Cx, text: Str, unit: Unit) -> Option<Range<usize>> {
        let (Extent::One(first) | Extent::Count { start: first, .. } | Extent::Between { first, .. }) = self;
        let start = unit.offset(cx, text, first)?;
        let end = match self {
            Extent::One(_) => unit.advance(cx, text, start, 1),
            Extent::Count { count, .. } => unit.advance(cx, text, start, usize::try_from(count).ok()?),
            Extent::Between { last, excludes_last, .. } => match unit.offset(cx, text, last) {
                Some(end) => unit.advance(cx, text, end, usize::from(!excludes_last)),
                None if last < 0 => start,
                None => text.len(),
            },
        };
        Some(start..end.max(start))
    }

    /// The bytes that reading gives.
    #[inline]
    pub fn find(self, cx: &Cx, text: Str, unit: Unit) -> Option<Range<usize>> {
        self.locate(cx, text, unit).filter(|range| !(range.is_empty() && matches!(self, Extent::One(_))))
    }

    /// The bytes that writing replaces. `index` is the argument that this was made from.
    pub fn find_or_raise(self, cx: &mut Cx, text: Str, unit: Unit, index: Value) -> Result<Range<usize>> {
        self.locate(cx, text, unit).ok_or_else(|| match self {
            Extent::Count { count: count @ ..0, .. } => cx.error(Core::IndexError, format!("negative length {count}")),
            Extent::One(start) | Extent::Count { start, .. } if cx.as_range(index).is_none() => {
                out_of_string(cx, start)
            }
            _ => match cx.inspect(index) {
                Ok(shown) => cx.error(Core::RangeError, format!("{} out of range", shown.lossy())),
                Err(thrown) => thrown,
            },
        })
    }
}

#[cold]
pub fn out_of_string(cx: &mut Cx, index: i64) -> Thrown {
    cx.error(Core::IndexError, format!("index {index} out of string"))
}

#[inline]
pub fn is_boundary(cx: &Cx, text: Str, offset: usize) -> bool {
    match text.as_bytes(cx).get(offset) {
        None => true,
        _ if is_narrow(text) => true,
        Some(byte) if text.encoding().is_utf8() && byte & 0xC0 != 0x80 => true,
        _ => text.encoding().is_char_boundary(text.as_bytes(cx), offset),
    }
}

pub fn check_boundary(cx: &mut Cx, text: Str, offset: usize) -> Result<()> {
    if !is_boundary(cx, text, offset) {
        crate::raise!(cx, IndexError, "offset {offset} does not land on character boundary");
    }
    Ok(())
}

//! Joining Strings, which has to settle their encodings.

use lazuli_text::{Encoding, Validity};

use super::{Str, copy_bytes};
use crate::{Cx, Value};

fn decimal_len(number: i64) -> usize {
    number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(number < 0)
}

impl Cx {
    /// A US-ASCII String of bytes that are all ASCII.
    #[inline]
    pub fn ascii_string(&self, bytes: &[u8]) -> Str {
        debug_assert!(bytes.is_ascii());
        let string = self.string_in(bytes, Encoding::US_ASCII);
        string.set_validity(Validity::Ascii);
        string
    }

    /// `Integer#to_s`.
    pub fn decimal_string(&self, number: i64) -> Str {
        self.ascii_string(itoa::Buffer::new().format(number).as_bytes())
    }

    /// A part of an interpolation. Compiled code leaves a fixnum or a Symbol as it is, which spares it a String.
    fn part_as_string(&self, part: Value) -> Option<Str> {
        match (part.as_fixnum(), part.as_symbol()) {
            (Some(number), _) => Some(self.decimal_string(number)),
            (_, Some(name)) => Some(self.symbol_string(name)),
            _ => part.as_str(),
        }
    }

    /// The length and the validity of the parts joined, if all are valid in `encoding` as they are.
    #[inline]
    fn measure_parts(&self, parts: &[Value], encoding: Encoding) -> Option<(usize, Validity)> {
        let (mut len, mut validity) = (0, Validity::Ascii);
        for &part in parts {
            len += if let Some(text) = part.as_str() {
                match text.validity() {
                    Validity::Ascii => {}
                    Validity::Valid if text.encoding() == encoding => validity = Validity::Valid,
                    _ => return None,
                }
                text.len()
            } else if let Some(name) = part.as_symbol() {
                let bytes = self.symbol_bytes(name);
                (self.symbol_encoding(name) == Encoding::US_ASCII && bytes.is_ascii()).then_some(bytes.len())?
            } else {
                decimal_len(part.as_fixnum()?)
            };
        }
        (validity == Validity::Ascii || encoding.is_ascii_compatible()).then_some((len, validity))
    }

    /// The parts, joined as by `append_part` onto an empty String in the first's encoding.
    #[inline]
    pub fn join_strings(&mut self, parts: &[Value]) -> crate::Result<Str> {
        let encoding = parts.first().and_then(|first| first.as_str()).map_or(Encoding::UTF_8, Str::encoding);
        let Some((len, validity)) = self.measure_parts(parts, encoding) else {
            return self.join_mixed(parts, encoding);
        };
        self.check_allocation(len)?;
        let joined = self.string_with_capacity(len, encoding);
        if encoding == Encoding::US_ASCII {
            parts.iter().filter_map(|part| part.as_str()).for_each(|part| joined.outgrow_us_ascii(part));
        }
        let (mut end, mut digits) = (joined.cell().start.get(), itoa::Buffer::new());
        for &part in parts {
            let text = part.as_str();
            let bytes = match (&text, part.as_symbol()) {
                (Some(text), _) => text.contents(),
                (_, Some(name)) => self.symbol_bytes(name),
                _ => digits.format(part.as_fixnum().unwrap_or_default()).as_bytes(),
            };
            // SAFETY: the string is fresh, with room for all the parts, which no Ruby code has changed since.
            unsafe { copy_bytes(end, bytes) };
            end = end.wrapping_add(bytes.len());
        }
        joined.cell().len.set(len);
        joined.set_validity(validity);
        Ok(joined)
    }

    #[inline(never)]
    fn join_mixed(&mut self, parts: &[Value], encoding: Encoding) -> crate::Result<Str> {
        let len = parts.iter().filter_map(|part| part.as_str()).map(Str::len).sum();
        self.check_allocation(len)?;
        let joined = self.string_with_capacity(len, encoding);
        self.append_parts(joined, parts).map(|()| joined)
    }

    pub(crate) fn append_parts(&mut self, text: Str, parts: &[Value]) -> crate::Result<()> {
        for &part in parts {
            if let Some(part) = self.part_as_string(part) {
                text.append_part(self, part)?;
            }
        }
        Ok(())
    }
}

impl Str {
    /// Adds a part of an interpolation.
    pub fn append_part(self, cx: &mut Cx, part: Str) -> crate::Result<()> {
        self.concat(cx, part).map(|()| self.outgrow_us_ascii(part))
    }

    fn outgrow_us_ascii(self, part: Str) {
        if self.encoding() == Encoding::US_ASCII {
            self.set_encoding(part.encoding());
        }
    }

    /// The encoding of the two joined, if they can be.
    pub fn common_encoding(self, other: Str) -> Option<Encoding> {
        let (left, right) = (self.encoding(), other.encoding());
        if left == right || other.is_empty() {
            Some(left)
        } else if self.is_empty() {
            Some(if left.is_ascii_compatible() && other.is_ascii() { left } else { right })
        } else if !left.is_ascii_compatible() || !right.is_ascii_compatible() {
            None
        } else if other.is_ascii() {
            Some(left)
        } else {
            self.is_ascii().then_some(right)
        }
    }

    /// `concat` where there is room, the encoding stays, and nothing has to be scanned. False otherwise.
    #[inline(always)]
    pub fn concat_in_place(self, other: Str) -> bool {
        let (cell, len, own, theirs) = (self.cell(), self.len(), self.known_validity(), other.known_validity());
        let validity = match (own, theirs) {
            (Validity::Ascii | Validity::Valid, Validity::Ascii) => own,
            (Validity::Ascii | Validity::Valid, Validity::Valid) if !other.is_empty() => theirs,
            (Validity::Unknown, _) if len > 0 => own,
            _ => return false,
        };
        let keeps_encoding =
            self.encoding() == other.encoding() || theirs == Validity::Ascii && self.encoding().is_ascii_compatible();
        let is_simple = keeps_encoding && self.has_room(len + other.len());
        if is_simple {
            // SAFETY: there is room after the contents.
            unsafe { copy_bytes(cell.start.get().add(len), other.contents()) };
            cell.len.set(len + other.len());
            self.set_validity(validity);
        }
        is_simple
    }

    /// Whether `concat` would neither collect nor fail.
    #[inline]
    pub fn can_concat(self, cx: &Cx, other: Str) -> bool {
        self.common_encoding(other).is_some() && cx.has_room_for(self.bytes_to_concat(other))
    }

    #[inline]
    fn bytes_to_concat(self, other: Str) -> usize {
        if self.has_room(self.len() + other.len()) { 0 } else { self.len() + other.len().max(self.len()) }
    }

    /// Ruby's `<<` of a String: settles the encoding, and keeps the validity where it follows.
    #[inline]
    pub fn concat(self, cx: &mut Cx, other: Str) -> crate::Result<()> {
        if self.concat_in_place(other) {
            return Ok(());
        }
        cx.check_allocation(self.bytes_to_concat(other))?;
        if self.encoding() != other.encoding() {
            let Some(encoding) = self.common_encoding(other) else {
                return Err(cx.incompatible_encodings(self.encoding(), other.encoding()));
            };
            if encoding != self.encoding() {
                self.set_encoding(encoding);
            }
        }
        let validity = match (self.known_validity(), self.is_empty()) {
            (_, true) if !other.is_empty() => other.validity(),
            (own @ (Validity::Ascii | Validity::Valid), _) => match other.validity() {
                Validity::Ascii => own,
                _ if other.is_empty() => own,
                Validity::Valid => Validity::Valid,
                _ => Validity::Unknown,
            },
            _ => Validity::Unknown,
        };
        self.append(cx, other.contents());
        self.set_validity(validity);
        Ok(())
    }
}

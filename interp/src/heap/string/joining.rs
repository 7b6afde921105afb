//! Joining Strings, which has to settle their encodings.

use lazuli_text::{Encoding, Validity};

use super::{Str, copy_bytes};
use crate::{Cx, Value};

impl Cx {
    /// The Strings among `parts`, joined as by `append_part` onto an empty one in the first's encoding.
    #[inline]
    pub fn join_strings(&mut self, parts: &[Value]) -> crate::Result<Str> {
        let strings = || parts.iter().filter_map(|part| part.as_str());
        let encoding = strings().next().map_or(Encoding::UTF_8, Str::encoding);
        let (len, is_ascii) = strings().fold((0, true), |(len, all), part| (len + part.len(), all && part.is_ascii()));
        self.check_allocation(len)?;
        let joined = self.string_with_capacity(len, encoding);
        if !is_ascii {
            return strings().try_for_each(|part| joined.append_part(self, part)).map(|()| joined);
        }
        if encoding == Encoding::US_ASCII {
            strings().for_each(|part| joined.outgrow_us_ascii(part));
        }
        let mut end = joined.cell().start.get();
        for part in strings() {
            // SAFETY: the string is fresh, with room for all the parts.
            unsafe { copy_bytes(end, part.contents()) };
            end = end.wrapping_add(part.len());
        }
        joined.cell().len.set(len);
        joined.set_validity(Validity::Ascii);
        Ok(joined)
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

    /// `concat` where there is room, the encoding stays, and both are known to be valid. False otherwise.
    #[inline(always)]
    pub fn concat_in_place(self, other: Str) -> bool {
        let (cell, len, own, theirs) = (self.cell(), self.len(), self.known_validity(), other.known_validity());
        let is_valid = |validity| matches!(validity, Validity::Ascii | Validity::Valid);
        let is_simple = is_valid(own)
            && is_valid(theirs)
            && (self.encoding() == other.encoding()
                || theirs == Validity::Ascii && self.encoding().is_ascii_compatible())
            && self.has_room(len + other.len());
        if is_simple {
            // SAFETY: there is room after the contents.
            unsafe { copy_bytes(cell.start.get().add(len), other.contents()) };
            cell.len.set(len + other.len());
            self.set_validity(if theirs == Validity::Ascii || other.is_empty() { own } else { theirs });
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
            (_, true) if self.encoding() == other.encoding() => other.validity(),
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

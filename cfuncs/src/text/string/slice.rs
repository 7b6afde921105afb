//! Reading and replacing parts of a string.

use std::ops::Range;

use lazuli_interp::position::{Extent, Unit, is_boundary, out_of_string};
use lazuli_interp::{Cx, Gc, Result, Str, Validity, Value, methods, raise};
use lazuli_regexp::Search;

use super::search::find_text;
use crate::text::check_writable;
use crate::text::checks::common_encoding;
use crate::text::regexp::{MatchData, Regexp, as_regexp, find_and_record};

/// Puts `new` in place of whole characters of `text`, which must be writable.
pub fn replace_range(cx: &mut Cx, text: Str, range: Range<usize>, new: Str) -> Result<Str> {
    let encoding = common_encoding(cx, text, new)?;
    let validities = (text.validity(), new.validity());
    // A conversion may have changed the string since the range was found, and searches trust the validity.
    let is_whole = is_boundary(cx, text, range.start) && is_boundary(cx, text, range.end);
    let removes_ascii = encoding.is_utf8() && text.as_bytes(cx)[range.clone()].is_ascii();
    text.splice(cx, range, new);
    text.set_encoding(encoding);
    match validities {
        _ if !is_whole => text.set_validity(Validity::Unknown),
        (Validity::Valid, Validity::Ascii) if removes_ascii => text.set_validity(Validity::Valid),
        (Validity::Ascii, Validity::Ascii) => text.set_validity(Validity::Ascii),
        (Validity::Ascii | Validity::Valid, Validity::Valid) if !new.is_empty() => text.set_validity(Validity::Valid),
        _ => {}
    }
    Ok(text)
}

/// Matches, and gives the number of the group that `group` names.
fn match_group(cx: &mut Cx, text: Str, regexp: Gc<Regexp>, group: Option<Value>) -> Result<Option<(MatchData, i64)>> {
    let Some(found) = find_and_record(cx, regexp, text, Search::Forward(0))? else { return Ok(None) };
    let found = *found.read(cx);
    Ok(Some((found, group.map_or(Ok(0), |group| found.group_number(cx, group))?)))
}

/// A conversion may have shortened the string since it was searched.
fn clamp(text: Str, range: Range<usize>) -> Range<usize> {
    range.start.min(text.len())..range.end.min(text.len())
}

/// What `[]` gives, and the bytes that it came from.
#[inline]
fn select(cx: &mut Cx, text: Str, index: Value, count: Option<Value>) -> Result<Option<(Str, Range<usize>)>> {
    if let Some(regexp) = as_regexp(index) {
        let Some((found, number)) = match_group(cx, text, regexp, count)? else { return Ok(None) };
        let range = found.absolute(number).and_then(|number| found.group(number));
        return Ok(range.map(|range| (found.text().substring(cx, range.clone()), clamp(text, range))));
    }
    if let (Some(needle), None) = (index.as_str(), count) {
        return Ok(find_text(cx, text, needle, 0)?.map(|start| (needle.copy(cx), start..start + needle.len())));
    }
    let extent = Extent::to_read(cx, text, Unit::Char, index, count)?;
    Ok(extent.find(cx, text, Unit::Char).map(|range| (text.substring(cx, range.clone()), range)))
}

/// The bytes that `[]=` replaces.
fn target(cx: &mut Cx, text: Str, index: Value, count: Option<Value>) -> Result<Range<usize>> {
    if let Some(regexp) = as_regexp(index) {
        let Some((found, number)) = match_group(cx, text, regexp, count)? else {
            raise!(cx, IndexError, "regexp not matched");
        };
        let Some(number) = found.absolute(number) else { raise!(cx, IndexError, "index {number} out of regexp") };
        let Some(range) = found.group(number) else { raise!(cx, IndexError, "regexp group {number} not matched") };
        return Ok(range);
    }
    if let (Some(needle), None) = (index.as_str(), count) {
        let Some(start) = find_text(cx, text, needle, 0)? else { raise!(cx, IndexError, "string not matched") };
        return Ok(start..start + needle.len());
    }
    Extent::new(cx, index, count)?.find_or_raise(cx, text, Unit::Char, index)
}

#[inline(always)]
fn characters_in(cx: &Cx, text: Str, extent: Extent) -> Option<Str> {
    if text.is_ascii() { super::bytes::bytes_in(cx, text, extent) } else { wide_characters_in(cx, text, extent) }
}

#[inline(never)]
fn wide_characters_in(cx: &Cx, text: Str, extent: Extent) -> Option<Str> {
    extent.find(cx, text, Unit::Char).map(|range| text.substring(cx, range))
}

#[methods("String")]
impl Slice {
    #[method("[]", "slice")]
    pub fn at(cx: &mut Cx, this: Str, index: Value, count: Option<Value>) -> Result<Option<Str>> {
        Ok(select(cx, this, index, count)?.map(|(part, _)| part))
    }

    #[fast_path(at, pure)]
    fn character_at(cx: &Cx, this: Str, index: i64) -> Option<Option<Str>> {
        Some(characters_in(cx, this, Extent::One(index)))
    }

    #[fast_path(at, pure)]
    fn character_range(cx: &Cx, this: Str, range: Extent) -> Option<Option<Str>> {
        Some(characters_in(cx, this, range))
    }

    #[fast_path(at, pure)]
    fn character_slice(cx: &Cx, this: Str, start: i64, count: i64) -> Option<Option<Str>> {
        Some(characters_in(cx, this, Extent::Count { start, count }))
    }

    #[method("slice!")]
    fn take(cx: &mut Cx, this: Str, index: Value, count: Option<Value>) -> Result<Option<Str>> {
        check_writable(cx, this)?;
        let Some((part, range)) = select(cx, this, index, count)? else { return Ok(None) };
        cx.check_mutable(this.value())?;
        if range.start == 0 {
            keep_only(cx, this, range.end..this.len());
        } else {
            replace_range(cx, this, range, cx.string_in(&[], this.encoding()))?;
        }
        Ok(Some(part))
    }

    #[method("[]=")]
    fn set(cx: &mut Cx, this: Str, index: Value, second: Value, third: Option<Value>) -> Result<Value> {
        let (count, value) = third.map_or((None, second), |value| (Some(second), value));
        let range = target(cx, this, index, count)?;
        let new = cx.to_str(value)?;
        check_writable(cx, this)?;
        replace_range(cx, this, clamp(this, range), new)?;
        Ok(value)
    }

    #[method]
    fn insert(cx: &mut Cx, this: Str, index: i64, new: Str) -> Result<Str> {
        check_writable(cx, this)?;
        // A negative index puts the text after that character.
        let before = if index < 0 { index + 1 } else { index };
        let start = if index == -1 { Some(this.len()) } else { Unit::Char.offset(cx, this, before) };
        let start = start.ok_or_else(|| out_of_string(cx, before))?;
        replace_range(cx, this, start..start, new)
    }
}

/// Cuts both ends off a writable string. Much of a long one stays where it is.
pub fn keep_only(cx: &mut Cx, text: Str, range: Range<usize>) {
    if range.start == 0 {
        let validity = text.validity_of(range.clone());
        text.resize(cx, range.end);
        text.shrink_to_fit(cx);
        text.set_validity(validity);
    } else {
        let kept = text.substring(cx, range);
        text.replace(cx, kept);
    }
}

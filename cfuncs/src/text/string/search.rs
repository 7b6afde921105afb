//! Finding a string or a regexp in a string.

use std::ops::Range;

use lazuli_interp::position::{Unit, check_boundary, is_boundary, is_narrow};
use lazuli_interp::{Array, Cx, Result, Str, Validity, Value, methods};
use lazuli_regexp::Search;
use memchr::memmem;

use crate::text::checks::common_encoding;
use crate::text::regexp::{as_regexp, find_and_record, set_last_match};

/// The first offset from `from` on where `needle` starts at a character.
pub fn find_bytes(cx: &mut Cx, text: Str, needle: Str, from: usize) -> Result<Option<usize>> {
    let (mut at, mut known_start) = (from, from);
    loop {
        let find = |rest| lazuli_text::find(rest, needle.as_bytes(cx));
        let Some(skipped) = text.as_bytes(cx).get(at..).and_then(find) else { return Ok(None) };
        at += skipped;
        let is_start = if text.encoding().is_unicode() || is_narrow(text) {
            is_boundary(cx, text, at)
        } else {
            // The other encodings can only be read forwards, so no part is read twice.
            known_start += text.encoding().char_start(&text.as_bytes(cx)[known_start..], at - known_start);
            known_start == at
        };
        if is_start {
            return Ok(Some(at));
        }
        cx.check_halt()?;
        at += 1;
    }
}

fn can_occur(cx: &mut Cx, text: Str, needle: Str) -> Result<bool> {
    common_encoding(cx, text, needle).map(|_| needle.validity() != Validity::Broken)
}

pub fn find_text(cx: &mut Cx, text: Str, needle: Str, from: usize) -> Result<Option<usize>> {
    if can_occur(cx, text, needle)? { find_bytes(cx, text, needle, from) } else { Ok(None) }
}

fn find_text_backward(cx: &mut Cx, text: Str, needle: Str, from: usize) -> Result<Option<usize>> {
    let before = |cx: &Cx, start: usize| {
        memmem::rfind(&text.as_bytes(cx)[..text.len().min(start + needle.len())], needle.as_bytes(cx))
    };
    let mut found = can_occur(cx, text, needle)?.then(|| before(cx, from)).flatten();
    while let Some(start) = found.filter(|&start| !is_boundary(cx, text, start)) {
        cx.check_halt()?;
        found = start.checked_sub(1).and_then(|start| before(cx, start));
    }
    Ok(found)
}

/// A regexp sets `$~`.
fn search(cx: &mut Cx, text: Str, pattern: Value, search: Search) -> Result<Option<Range<usize>>> {
    if let Some(regexp) = as_regexp(pattern) {
        return Ok(find_and_record(cx, regexp, text, search)?.map(|found| found.read(cx).range()));
    }
    let needle = cx.to_str(pattern)?;
    let start = match search {
        Search::Backward(from) => find_text_backward(cx, text, needle, from)?,
        Search::Forward(from) | Search::At(from) => find_text(cx, text, needle, from)?,
    };
    Ok(start.map(|start| start..start + needle.len()))
}

fn index(
    cx: &mut Cx,
    text: Str,
    pattern: Value,
    from: Option<i64>,
    unit: Unit,
    is_backward: bool,
) -> Result<Option<usize>> {
    let pattern = if as_regexp(pattern).is_some() { pattern } else { cx.to_str(pattern)?.value() };
    let start = match from {
        None => Some(if is_backward { text.len() } else { 0 }),
        Some(from) => unit.offset(cx, text, from).or((is_backward && from > 0).then_some(text.len())),
    };
    let Some(start) = start else {
        as_regexp(pattern).inspect(|_| _ = set_last_match(cx, None));
        return Ok(None);
    };
    if unit == Unit::Byte {
        check_boundary(cx, text, start)?;
    }
    let found = search(cx, text, pattern, if is_backward { Search::Backward(start) } else { Search::Forward(start) })?;
    Ok(found.filter(|range| range.end <= text.len()).map(|range| unit.index(cx, text, range.start)))
}

pub fn has_prefix(cx: &mut Cx, text: Str, prefix: Str) -> Result<bool> {
    common_encoding(cx, text, prefix)?;
    Ok(text.as_bytes(cx).starts_with(prefix.as_bytes(cx)) && is_boundary(cx, text, prefix.len()))
}

pub fn has_suffix(cx: &mut Cx, text: Str, suffix: Str) -> Result<bool> {
    common_encoding(cx, text, suffix)?;
    Ok(text.as_bytes(cx).ends_with(suffix.as_bytes(cx)) && is_boundary(cx, text, text.len() - suffix.len()))
}

/// Cuts `text` at the first or the last match.
fn partition(cx: &mut Cx, text: Str, pattern: Value, is_backward: bool) -> Result<Array> {
    let needle = if as_regexp(pattern).is_some() { None } else { cx.try_to_str(pattern)? };
    if needle.is_none() && as_regexp(pattern).is_none() {
        return Err(cx.wrong_type(pattern, "Regexp"));
    }
    let (direction, miss) =
        if is_backward { (Search::Backward(text.len()), 0) } else { (Search::Forward(0), text.len()) };
    let found = search(cx, text, needle.map_or(pattern, Str::value), direction)?;
    let Range { start, end } = found.clone().filter(|range| range.end <= text.len()).unwrap_or(miss..miss);
    let parts = [0..start, start..end, end..text.len()].map(|range| text.substring(cx, range));
    found.and(needle).inspect(|needle| parts[1].set_encoding(needle.encoding()));
    Ok(cx.array_from(parts))
}

#[methods("String")]
impl Searches {
    #[method("include?")]
    fn includes(cx: &mut Cx, this: Str, needle: Str) -> Result<bool> {
        Ok(find_text(cx, this, needle, 0)?.is_some())
    }

    #[method]
    fn index(cx: &mut Cx, this: Str, pattern: Value, from: Option<i64>) -> Result<Option<usize>> {
        index(cx, this, pattern, from, Unit::Char, false)
    }

    #[method]
    fn rindex(cx: &mut Cx, this: Str, pattern: Value, from: Option<i64>) -> Result<Option<usize>> {
        index(cx, this, pattern, from, Unit::Char, true)
    }

    #[method]
    fn byteindex(cx: &mut Cx, this: Str, pattern: Value, from: Option<i64>) -> Result<Option<usize>> {
        index(cx, this, pattern, from, Unit::Byte, false)
    }

    #[method]
    fn byterindex(cx: &mut Cx, this: Str, pattern: Value, from: Option<i64>) -> Result<Option<usize>> {
        index(cx, this, pattern, from, Unit::Byte, true)
    }

    #[method("start_with?")]
    fn starts_with(cx: &mut Cx, this: Str, prefixes: &[Value]) -> Result<bool> {
        for &prefix in prefixes {
            cx.check_halt()?;
            let is_there = match as_regexp(prefix) {
                Some(regexp) => find_and_record(cx, regexp, this, Search::At(0))?.is_some(),
                None => cx.to_str(prefix).and_then(|prefix| has_prefix(cx, this, prefix))?,
            };
            if is_there {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[method("end_with?")]
    fn ends_with(cx: &mut Cx, this: Str, suffixes: &[Value]) -> Result<bool> {
        for &suffix in suffixes {
            cx.check_halt()?;
            if cx.to_str(suffix).and_then(|suffix| has_suffix(cx, this, suffix))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[method]
    fn partition(cx: &mut Cx, this: Str, pattern: Value) -> Result<Array> {
        partition(cx, this, pattern, false)
    }

    #[method]
    fn rpartition(cx: &mut Cx, this: Str, pattern: Value) -> Result<Array> {
        partition(cx, this, pattern, true)
    }
}

//! Taking characters off the ends of a string.

use std::ops::Range;

use lazuli_interp::position::{is_boundary, is_narrow};
use lazuli_interp::{Cx, Result, Str, Validity, Value, methods, raise, sym};

use super::search::{has_prefix, has_suffix};
use super::sets::select_chars;
use super::slice::keep_only;
use crate::text::check_writable;
use crate::text::checks::{broken_error, common_encoding};

pub fn is_space(code: u32) -> bool {
    matches!(code, 0x09..=0x0D | 0x20)
}

/// The start of the character that ends at `end`, and its code unless it is broken.
#[inline]
fn char_before(cx: &Cx, text: Str, end: usize) -> Option<(usize, Option<u32>)> {
    let last = end.checked_sub(1)?;
    let byte = text.as_bytes(cx)[last];
    if byte.is_ascii() && text.encoding().is_utf8() || is_narrow(text) {
        return Some((last, Some(byte.into())));
    }
    let start = text.encoding().last_char_start(&text.as_bytes(cx)[..end]);
    Some((start, text.encoding().decode(&text.as_bytes(cx)[start..end]).map(|(code, _)| code)))
}

/// Where the text before `end` stops if `expected` is taken off it.
pub fn without_last(cx: &Cx, text: Str, end: usize, expected: u8) -> Option<usize> {
    char_before(cx, text, end).filter(|&(_, code)| code == Some(expected.into())).map(|(start, _)| start)
}

/// Where the text before `end` stops without a final LF or CRLF.
pub fn without_newline(cx: &Cx, text: Str, end: usize) -> Option<usize> {
    without_last(cx, text, end, b'\n').map(|end| without_last(cx, text, end, b'\r').unwrap_or(end))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    Left,
    Right,
    Both,
}

/// What `strip` and its kin leave.
fn stripped(cx: &mut Cx, text: Str, ends: Ends, selectors: &[Value]) -> Result<Range<usize>> {
    let set = if selectors.is_empty() { None } else { Some(select_chars(cx, text, selectors)?.0) };
    let is_stripped = |code| set.as_ref().map_or(code == 0 || is_space(code), |set| set.contains(code));
    let (mut start, mut end) = (0, text.len());
    while ends != Ends::Right && start < end {
        match text.encoding().decode(&text.as_bytes(cx)[start..]) {
            Some((code, len)) if is_stripped(code) => start += len,
            None if !text.encoding().is_single_byte() => return Err(broken_error(cx, text.encoding())),
            _ => break,
        }
    }
    if ends != Ends::Left {
        if text.encoding().is_dummy() {
            raise!(cx, CompatibilityError, "incompatible encoding with this operation: {}", text.encoding().name());
        }
        if text.validity() == Validity::Broken {
            raise!(cx, CompatibilityError, "invalid byte sequence in {}", text.encoding().name());
        }
        while let Some((before, Some(code))) = char_before(cx, text, end).filter(|_| end > start)
            && is_stripped(code)
        {
            // Outside Unicode, finding the last character may take a pass over the whole.
            if set.is_some() {
                cx.check_halt()?;
            }
            end = before;
        }
    }
    Ok(start..end)
}

fn chomped(cx: &mut Cx, text: Str, separator: Option<Value>) -> Result<Range<usize>> {
    let separator = separator.map_or_else(|| cx.global(sym::LINE_SEPARATOR), Ok)?;
    let Some(separator) = separator.non_nil().map(|it| cx.to_str(it)).transpose()? else { return Ok(0..text.len()) };
    let len = text.len();
    let end = match separator.encoding().decode(separator.as_bytes(cx)) {
        _ if separator.is_empty() => std::iter::successors(Some(len), |&end| without_newline(cx, text, end)).last(),
        Some((0x0A, size)) if size == separator.len() => {
            without_newline(cx, text, len).or_else(|| without_last(cx, text, len, b'\r'))
        }
        _ if separator.len() > len => None,
        _ => {
            common_encoding(cx, text, separator)?;
            let is_there =
                separator.validity() != Validity::Broken && text.as_bytes(cx).ends_with(separator.as_bytes(cx));
            Some(len - separator.len()).filter(|&end| is_there && is_boundary(cx, text, end))
        }
    };
    Ok(0..end.unwrap_or(len))
}

fn chopped(cx: &Cx, text: Str) -> Range<usize> {
    0..without_newline(cx, text, text.len()).or_else(|| Some(char_before(cx, text, text.len())?.0)).unwrap_or(0)
}

fn after_prefix(cx: &mut Cx, text: Str, prefix: Value) -> Result<Range<usize>> {
    let prefix = cx.to_str(prefix)?;
    let is_candidate = prefix.validity() != Validity::Broken
        || !prefix.encoding().is_ascii_compatible()
        || text.common_encoding(prefix).is_some();
    Ok(if is_candidate && has_prefix(cx, text, prefix)? { prefix.len() } else { 0 }..text.len())
}

fn before_suffix(cx: &mut Cx, text: Str, suffix: Value) -> Result<Range<usize>> {
    let suffix = cx.to_str(suffix)?;
    let is_there = suffix.validity() != Validity::Broken && has_suffix(cx, text, suffix)?;
    Ok(0..text.len() - if is_there { suffix.len() } else { 0 })
}

/// For a bang method: keeps what `find` leaves, or gives `None` if that is everything.
fn trim(cx: &mut Cx, text: Str, find: impl FnOnce(&mut Cx) -> Result<Range<usize>>) -> Result<Option<Str>> {
    check_writable(cx, text)?;
    let kept = find(cx)?;
    cx.check_mutable(text.value())?;
    Ok((kept.len() < text.len()).then(|| {
        keep_only(cx, text, kept);
        text
    }))
}

#[methods("String")]
impl Trim {
    #[method]
    fn strip(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Str> {
        stripped(cx, this, Ends::Both, selectors).map(|kept| this.substring(cx, kept))
    }

    #[method]
    fn lstrip(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Str> {
        stripped(cx, this, Ends::Left, selectors).map(|kept| this.substring(cx, kept))
    }

    #[method]
    fn rstrip(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Str> {
        stripped(cx, this, Ends::Right, selectors).map(|kept| this.substring(cx, kept))
    }

    #[method]
    fn chomp(cx: &mut Cx, this: Str, separator: Option<Value>) -> Result<Str> {
        chomped(cx, this, separator).map(|kept| this.substring(cx, kept))
    }

    #[method]
    fn chop(cx: &Cx, this: Str) -> Str {
        this.substring(cx, chopped(cx, this))
    }

    #[method]
    fn delete_prefix(cx: &mut Cx, this: Str, prefix: Value) -> Result<Str> {
        after_prefix(cx, this, prefix).map(|kept| this.substring(cx, kept))
    }

    #[method]
    fn delete_suffix(cx: &mut Cx, this: Str, suffix: Value) -> Result<Str> {
        before_suffix(cx, this, suffix).map(|kept| this.substring(cx, kept))
    }

    #[method("strip!")]
    fn strip_in_place(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Option<Str>> {
        trim(cx, this, |cx| stripped(cx, this, Ends::Both, selectors))
    }

    #[method("lstrip!")]
    fn lstrip_in_place(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Option<Str>> {
        trim(cx, this, |cx| stripped(cx, this, Ends::Left, selectors))
    }

    #[method("rstrip!")]
    fn rstrip_in_place(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Option<Str>> {
        trim(cx, this, |cx| stripped(cx, this, Ends::Right, selectors))
    }

    #[method("chomp!")]
    fn chomp_in_place(cx: &mut Cx, this: Str, separator: Option<Value>) -> Result<Option<Str>> {
        trim(cx, this, |cx| chomped(cx, this, separator))
    }

    #[method("chop!")]
    fn chop_in_place(cx: &mut Cx, this: Str) -> Result<Option<Str>> {
        trim(cx, this, |cx| Ok(chopped(cx, this)))
    }

    #[method("delete_prefix!")]
    fn delete_prefix_in_place(cx: &mut Cx, this: Str, prefix: Value) -> Result<Option<Str>> {
        trim(cx, this, |cx| after_prefix(cx, this, prefix))
    }

    #[method("delete_suffix!")]
    fn delete_suffix_in_place(cx: &mut Cx, this: Str, suffix: Value) -> Result<Option<Str>> {
        trim(cx, this, |cx| before_suffix(cx, this, suffix))
    }
}

//! Padding and reversing.

use lazuli_interp::position::{char_count, forward, is_narrow};
use lazuli_interp::{Cx, Result, Str, Validity, methods, raise};

use crate::text::check_writable;
use crate::text::checks::common_encoding;

/// `left_share` says how many of the missing characters go before the text.
fn justify(cx: &mut Cx, text: Str, width: i64, filler: Option<Str>, left_share: fn(usize) -> usize) -> Result<Str> {
    let filler = filler.unwrap_or_else(|| {
        if text.encoding().is_ascii_compatible() {
            return cx.string_in(b" ", text.encoding());
        }
        let mut space = Vec::new();
        text.encoding().encode_ascii(b" ", &mut space);
        cx.string_in(&space, text.encoding())
    });
    let encoding = common_encoding(cx, text, filler)?;
    if filler.is_empty() {
        raise!(cx, ArgumentError, "zero width padding");
    }
    let missing = (width.max(0) as usize).saturating_sub(char_count(cx, text));
    if missing == 0 {
        return Ok(text.copy(cx));
    }
    let filler_chars = char_count(cx, filler);
    let size = (missing / filler_chars + 2).checked_mul(filler.len()).and_then(|it| it.checked_add(text.len()));
    let Some(size) = size.filter(|&size| size <= i64::MAX as usize) else {
        raise!(cx, ArgumentError, "argument too big")
    };
    cx.check_allocation(size)?;
    let result = cx.string_with_capacity(size, encoding);
    let pad = |cx: &mut Cx, count: usize| {
        if let &[byte] = filler.as_bytes(cx) {
            let start = result.len();
            result.resize(cx, start + count);
            return result.as_bytes_mut(cx)[start..].fill(byte);
        }
        (0..count / filler_chars).for_each(|_| result.append(cx, filler.as_bytes(cx)));
        result.append(cx, &filler.as_bytes(cx)[..forward(cx, filler, 0, count % filler_chars).unwrap_or(0)]);
    };
    pad(cx, left_share(missing));
    result.append(cx, text.as_bytes(cx));
    pad(cx, missing - left_share(missing));
    if text.is_ascii() && filler.is_ascii() {
        result.set_validity(Validity::Ascii);
    }
    Ok(result)
}

#[methods("String")]
impl Layout {
    #[method]
    fn ljust(cx: &mut Cx, this: Str, width: i64, filler: Option<Str>) -> Result<Str> {
        justify(cx, this, width, filler, |_| 0)
    }

    #[method]
    fn rjust(cx: &mut Cx, this: Str, width: i64, filler: Option<Str>) -> Result<Str> {
        justify(cx, this, width, filler, |missing| missing)
    }

    #[method]
    fn center(cx: &mut Cx, this: Str, width: i64, filler: Option<Str>) -> Result<Str> {
        justify(cx, this, width, filler, |missing| missing / 2)
    }

    #[method(pure)]
    fn reverse(cx: &Cx, this: Str) -> Str {
        let bytes = this.as_bytes(cx);
        let result = cx.changed_string(bytes, this.encoding(), |mut unwritten| {
            if is_narrow(this) {
                return unwritten.reverse();
            }
            for (char, _) in this.encoding().chars(bytes) {
                let (rest, place) = unwritten.split_at_mut(unwritten.len() - char.len());
                place.copy_from_slice(char);
                unwritten = rest;
            }
        });
        if this.validity() != Validity::Broken {
            result.set_validity(this.validity());
        }
        result
    }

    #[method("reverse!")]
    fn reverse_in_place(cx: &mut Cx, this: Str) -> Result<Str> {
        check_writable(cx, this)?;
        let reversed = Layout::reverse(cx, this);
        this.replace(cx, reversed);
        Ok(this)
    }
}

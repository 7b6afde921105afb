//! The methods that take sets of characters such as `"a-z"`.

use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods};
use lazuli_text::tr::{CharSet, translate};

use super::update;
use crate::text::OrRaise;
use crate::text::checks::common_encoding;

/// The characters that every selector has, and the encoding to read `text` in.
pub fn select_chars(cx: &mut Cx, text: Str, selectors: &[Value]) -> Result<(CharSet, Encoding)> {
    let (mut set, mut encoding) = (CharSet::all(), text.encoding());
    for &selector in selectors {
        let selector = cx.to_str(selector)?;
        encoding = common_encoding(cx, text, selector)?;
        set.intersect(selector.as_bytes(cx), encoding).or_raise(cx)?;
    }
    Ok((set, encoding))
}

fn select_some(cx: &mut Cx, text: Str, selectors: &[Value]) -> Result<(CharSet, Encoding)> {
    if selectors.is_empty() { Err(cx.arity_error(0, 1, None)) } else { select_chars(cx, text, selectors) }
}

fn translated(cx: &mut Cx, text: Str, from: Str, to: Str, squeezes: bool) -> Result<Str> {
    if text.is_empty() {
        return Ok(text.copy(cx));
    }
    let encoding = match (common_encoding(cx, text, from)?, common_encoding(cx, text, to)?) {
        (first, second) if first == second => first,
        _ => common_encoding(cx, from, to)?,
    };
    let bytes = translate(text.as_bytes(cx), encoding, from.as_bytes(cx), to.as_bytes(cx), squeezes).or_raise(cx)?;
    Ok(cx.string_in(&bytes, if to.is_empty() || bytes == text.as_bytes(cx) { text.encoding() } else { encoding }))
}

#[methods("String")]
impl Sets {
    #[method]
    fn count(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<usize> {
        if let &[only] = selectors
            && let Some(&[byte @ ..0x80]) = only.as_str().filter(|it| it.is_ascii()).map(|it| it.as_bytes(cx))
            && (this.encoding().is_utf8() || this.encoding().is_single_byte() && this.encoding().is_ascii_compatible())
        {
            return Ok(memchr::memchr_iter(byte, this.as_bytes(cx)).count());
        }
        let (set, encoding) = select_some(cx, this, selectors)?;
        set.count(this.as_bytes(cx), encoding).or_raise(cx)
    }

    #[method]
    fn delete(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Str> {
        let (set, encoding) = select_some(cx, this, selectors)?;
        set.delete(this.as_bytes(cx), encoding).or_raise(cx).map(|bytes| cx.string_in(&bytes, this.encoding()))
    }

    #[method]
    fn squeeze(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Str> {
        let (set, encoding) = select_chars(cx, this, selectors)?;
        set.squeeze(this.as_bytes(cx), encoding).or_raise(cx).map(|bytes| cx.string_in(&bytes, this.encoding()))
    }

    #[method]
    fn tr(cx: &mut Cx, this: Str, from: Str, to: Str) -> Result<Str> {
        translated(cx, this, from, to, false)
    }

    #[method]
    fn tr_s(cx: &mut Cx, this: Str, from: Str, to: Str) -> Result<Str> {
        translated(cx, this, from, to, true)
    }

    #[method("delete!")]
    fn delete_in_place(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| Sets::delete(cx, this, selectors))
    }

    #[method("squeeze!")]
    fn squeeze_in_place(cx: &mut Cx, this: Str, selectors: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| Sets::squeeze(cx, this, selectors))
    }

    #[method("tr!")]
    fn tr_in_place(cx: &mut Cx, this: Str, from: Str, to: Str) -> Result<Option<Str>> {
        update(cx, this, |cx| translated(cx, this, from, to, false))
    }

    #[method("tr_s!")]
    fn tr_s_in_place(cx: &mut Cx, this: Str, from: Str, to: Str) -> Result<Option<Str>> {
        update(cx, this, |cx| translated(cx, this, from, to, true))
    }
}

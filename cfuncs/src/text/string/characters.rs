//! Strings as characters, code points and grapheme clusters; scrubbing and normalization.

use lazuli_interp::{Array, Block, Cx, Result, Str, Validity, Value, methods, raise};
use lazuli_text::{scrub, unicode};

use super::basic::inspect;
use super::snapshot;
use crate::text::checks::broken_error;
use crate::text::{OrRaise, check_writable};

fn check_replacement(cx: &mut Cx, text: Str, replacement: Value) -> Result<Str> {
    let replacement = cx.to_str(replacement)?;
    let (own, other) = (text.encoding(), replacement.encoding());
    if replacement.validity() == Validity::Broken {
        raise!(cx, ArgumentError, "replacement must be valid byte sequence '{}'", inspect(cx, replacement).lossy());
    }
    if own != other && !(replacement.is_ascii() && own.min_char_len() == 1) {
        return Err(cx.incompatible_encodings(own, other));
    }
    Ok(replacement)
}

/// The string with its broken bytes replaced, or `None` if it has none.
pub fn scrubbed(cx: &mut Cx, text: Str, replacement: Option<Value>, block: Option<Block>) -> Result<Option<Str>> {
    let replacement = replacement.and_then(Value::non_nil);
    if replacement.is_some() && block.is_some() {
        raise!(cx, ArgumentError, "both of block and replacement given");
    }
    if text.validity() != Validity::Broken {
        return Ok(None);
    }
    let (original, text, encoding) = (text, snapshot(cx, text), text.encoding());
    let Some(block) = block else {
        let given = replacement.map(|it| check_replacement(cx, text, it)).transpose()?;
        let replacement = given.map_or_else(|| scrub::default_replacement(encoding), |it| it.as_bytes(cx).to_vec());
        let broken = || scrub::chunks(text.as_bytes(cx), encoding).count();
        cx.check_allocation(if replacement.len() > 4 { broken().saturating_mul(replacement.len()) } else { 0 })?;
        return Ok(Some(cx.string_in(&scrub::scrub(text.as_bytes(cx), encoding, &replacement), encoding)));
    };
    let result = cx.string_with_capacity(text.len(), encoding);
    let bytes = text.snapshot(cx);
    for chunk in scrub::chunks(&bytes, encoding) {
        result.append(cx, chunk.valid);
        if !chunk.broken.is_empty() {
            let replacement = cx.yield_to(block, &[cx.string_in(chunk.broken, encoding).value()])?;
            if original.len() != text.len() {
                raise!(cx, RuntimeError, "string modified");
            }
            let replacement = check_replacement(cx, text, replacement)?;
            result.append(cx, replacement.as_bytes(cx));
        }
    }
    Ok(Some(result))
}

#[methods("String")]
impl Characters {
    #[method(primitive)]
    fn char_at(cx: &Cx, this: Str, offset: i64) -> Str {
        let start = offset as usize;
        this.substring(cx, start..start + this.encoding().char_len(&this.as_bytes(cx)[start..]))
    }

    #[method(primitive)]
    fn char_length_at(cx: &Cx, this: Str, offset: i64) -> usize {
        this.encoding().char_len(&this.as_bytes(cx)[offset as usize..])
    }

    /// In a single-byte encoding even a broken byte has a code.
    #[method(primitive)]
    fn codepoint_at(cx: &mut Cx, this: Str, offset: i64) -> Result<u32> {
        let (rest, encoding) = (&this.as_bytes(cx)[offset as usize..], this.encoding());
        let byte = rest.first().filter(|_| encoding.is_single_byte()).map(|&byte| byte.into());
        let code = byte.or_else(|| Some(encoding.decode(rest)?.0));
        code.ok_or_else(|| broken_error(cx, encoding))
    }

    #[method(primitive)]
    fn char_array(cx: &mut Cx, this: Str) -> Result<Array> {
        cx.check_array_size(this.len())?;
        Ok(cx.array_from(this.encoding().chars(this.as_bytes(cx)).map(|(char, _)| cx.string_in(char, this.encoding()))))
    }

    #[method(primitive)]
    fn grapheme_array(cx: &Cx, this: Str) -> Array {
        let clusters = unicode::graphemes(this.as_bytes(cx), this.encoding());
        cx.array_from(clusters.into_iter().map(|cluster| cx.string_in(cluster, this.encoding())))
    }

    #[method]
    fn scrub(cx: &mut Cx, this: Str, replacement: Option<Value>, block: Option<Block>) -> Result<Str> {
        Ok(scrubbed(cx, this, replacement, block)?.unwrap_or_else(|| this.copy(cx)))
    }

    #[method("scrub!")]
    fn scrub_in_place(cx: &mut Cx, this: Str, replacement: Option<Value>, block: Option<Block>) -> Result<Str> {
        if let Some(result) = scrubbed(cx, this, replacement, block)? {
            check_writable(cx, this)?;
            this.replace(cx, result);
        }
        Ok(this)
    }

    #[method]
    fn unicode_normalize(cx: &mut Cx, this: Str, form: Option<Value>) -> Result<Str> {
        let name = form.unwrap_or_else(|| cx.intern("nfc").value());
        let Some(form) = name.as_symbol().and_then(|name| unicode::Form::find(cx.symbol_bytes(name))) else {
            raise!(cx, ArgumentError, "Invalid normalization form {}.", cx.to_s(name)?.lossy());
        };
        let bytes = unicode::normalize(this.as_bytes(cx), this.encoding(), form).or_raise(cx)?;
        Ok(cx.string_in(&bytes, this.encoding()))
    }

    #[method("unicode_normalize!")]
    fn normalize_in_place(cx: &mut Cx, this: Str, form: Option<Value>) -> Result<Str> {
        super::update(cx, this, |cx| Characters::unicode_normalize(cx, this, form)).map(|_| this)
    }

    #[method("unicode_normalized?")]
    fn is_normalized(cx: &mut Cx, this: Str, form: Option<Value>) -> Result<bool> {
        Ok(Characters::unicode_normalize(cx, this, form)?.as_bytes(cx) == this.as_bytes(cx))
    }
}

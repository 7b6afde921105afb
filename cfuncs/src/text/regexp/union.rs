//! `Regexp.union`.

use lazuli_interp::{Cx, Encoding, Gc, Result, Str, Value, methods, raise};
use lazuli_regexp::Options;

use super::class::{to_operand, try_to_regexp};
use super::{Regexp, escape, new_regexp};

/// The source for one alternative, and the encoding that it needs.
fn alternative(cx: &mut Cx, value: Value) -> Result<(Str, Option<Encoding>)> {
    if let Some(regexp) = try_to_regexp(cx, value)? {
        let compiled = regexp.compiled(cx)?;
        let needed = Some(compiled.encoding()).filter(|it| compiled.is_fixed_encoding() || !it.is_ascii_compatible());
        return Ok((cx.string_in(&compiled.to_alternative(), compiled.encoding()), needed));
    }
    let text = to_operand(cx, value)?;
    Ok((escape(cx, text), (!text.is_ascii()).then(|| text.encoding())))
}

fn join(cx: &mut Cx, parts: lazuli_interp::Array) -> Result<Gc<Regexp>> {
    let (mut source, mut fixed, mut has_ascii) = (Vec::new(), None::<Encoding>, false);
    for (index, part) in parts.iter().enumerate() {
        cx.check_halt()?;
        cx.check_allocation(source.len())?;
        let (text, needed) = alternative(cx, part)?;
        if let Some((earlier, needed)) = fixed.zip(needed).filter(|(earlier, needed)| earlier != needed) {
            raise!(
                cx,
                ArgumentError,
                "incompatible encodings: {} and {}",
                earlier.display_name(),
                needed.display_name()
            );
        }
        (fixed, has_ascii) = (fixed.or(needed), has_ascii || needed.is_none());
        if let Some(wide) = fixed.filter(|it| has_ascii && !it.is_ascii_compatible()) {
            raise!(cx, ArgumentError, "ASCII incompatible encoding: {}", wide.name());
        }
        if index > 0 {
            text.encoding().encode_ascii(b"|", &mut source);
        }
        source.extend_from_slice(text.as_bytes(cx));
    }
    new_regexp(cx, &source, fixed.unwrap_or(Encoding::BINARY), Options::NONE)
}

#[methods("Regexp")]
impl Union {
    #[method(singleton)]
    fn union(cx: &mut Cx, _: Value, parts: &[Value]) -> Result<Gc<Regexp>> {
        let listed = if let &[only] = parts { cx.try_to_ary(only)? } else { None };
        let parts = listed.unwrap_or_else(|| cx.array(parts));
        match parts.len() {
            0 => new_regexp(cx, b"(?!)", Encoding::US_ASCII, Options::NONE),
            1 => try_to_regexp(cx, parts.at(0))?.map_or_else(|| join(cx, parts), Ok),
            _ => join(cx, parts),
        }
    }
}

//! `String#encode`.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Core, Cx, Encoding, FromValue, Result, Str, Value, methods, raise, sym};
use lazuli_text::transcode::{Converter, Failure, FailureKind, Options};

use super::default_internal;
use super::failure::conversion_error;
use super::options::{End, conversion_options, no_converter};
use crate::text::check_writable;
use crate::text::string::characters::scrubbed;

fn relabelled(cx: &Cx, text: Str, encoding: Encoding) -> Str {
    let copy = text.copy(cx);
    copy.set_encoding(encoding);
    copy
}

/// What the `fallback:` option gives for a character that the destination lacks.
fn ask_fallback(cx: &mut Cx, fallback: Value, failure: &Failure) -> Result<Option<Str>> {
    let method = if cx.is_a(fallback, Core::Proc) || cx.is_a(fallback, Core::Method) { sym::CALL } else { sym::INDEX };
    if fallback.is_nil() || failure.kind != FailureKind::Undefined || !cx.responds_to(fallback, method, false)? {
        return Ok(None);
    }
    let answer = cx.call(fallback, method, &[cx.string_in(&failure.bytes, failure.source).value()])?;
    answer.non_nil().map(|it| cx.to_str(it)).transpose()
}

/// `Converter::convert` in steps, between which the limits are looked at. A replacement can make the output any size.
fn convert_paced(
    cx: &mut Cx,
    converter: &mut Converter,
    input: &mut &[u8],
    out: &mut Vec<u8>,
) -> Result<Result<(), Box<Failure>>> {
    loop {
        let len = converter.bounded_input();
        let (mut part, is_last) = (&input[..len.min(input.len())], len >= input.len());
        let given = part.len();
        let outcome = converter.convert(&mut part, out, !is_last);
        *input = &input[given - part.len()..];
        if is_last || outcome.is_err() {
            return cx.check_allocation(out.len()).map(|()| outcome);
        }
        cx.check_halt()?;
        cx.check_allocation(out.len())?;
    }
}

fn convert(cx: &mut Cx, text: Str, from: End, to: End, options: Options, fallback: Value) -> Result<Str> {
    let Some((source, destination)) = from.encoding.zip(to.encoding) else {
        return Err(no_converter(cx, &from, &to, &options));
    };
    if options.newline.is_none() && options.xml.is_none() {
        let text = relabelled(cx, text, source);
        if source == destination && options.replace_invalid {
            let replacement = options.replacement.map(|(bytes, encoding)| cx.string_in(&bytes, encoding).value());
            return Ok(scrubbed(cx, text, replacement, None)?.unwrap_or(text));
        }
        if source == destination || text.is_ascii() && destination.is_ascii_compatible() {
            text.set_encoding(destination);
            return Ok(text);
        }
    }
    let converter = Converter::new(source, destination, options.clone());
    let mut converter = converter.ok_or_else(|| no_converter(cx, &from, &to, &options))?;
    let input = text.snapshot(cx);
    let (mut rest, mut out) = (&*input, Vec::new());
    while let Err(failure) = convert_paced(cx, &mut converter, &mut rest, &mut out)? {
        let Some(stand_in) = ask_fallback(cx, fallback, &failure)? else {
            return Err(cx.raise(conversion_error(cx, &failure)));
        };
        if !converter.insert(stand_in.as_bytes(cx), stand_in.encoding(), &mut out) {
            raise!(cx, ArgumentError, "too big fallback string");
        }
    }
    Ok(cx.string_in(&out, destination))
}

/// `text` in another encoding, as from `String#encode` with no options.
pub fn transcode(cx: &mut Cx, text: Str, to: Encoding) -> Result<Str> {
    convert(cx, text, text.encoding().into(), to.into(), Options::default(), Value::NIL)
}

#[methods("String")]
impl Encode {
    #[method]
    fn encode(cx: &mut Cx, this: Str, to: Option<End>, from: Option<Value>, keywords: Keywords) -> Result<Str> {
        let from = from.and_then(Value::non_nil).map(|it| End::from_value(cx, it)).transpose()?;
        let mut options = conversion_options(cx, keywords)?;
        let to = to.unwrap_or_else(|| {
            let internal = default_internal(cx).unwrap_or(this.encoding());
            options.replace_invalid |= internal != this.encoding();
            options.replace_undefined = true;
            internal.into()
        });
        let fallback = keywords.get(cx, "fallback").unwrap_or_default();
        convert(cx, this, from.unwrap_or_else(|| this.encoding().into()), to, options, fallback)
    }

    #[method("encode!")]
    fn encode_in_place(
        cx: &mut Cx,
        this: Str,
        to: Option<End>,
        from: Option<Value>,
        keywords: Keywords,
    ) -> Result<Str> {
        check_writable(cx, this)?;
        let result = Encode::encode(cx, this, to, from, keywords)?;
        cx.check_mutable(this.value())?;
        this.replace(cx, result);
        Ok(this)
    }
}

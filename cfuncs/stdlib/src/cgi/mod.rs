//! The native half of `cgi/escape`: escaping for HTML and URLs.

use lazuli_interp::{Core, Cx, Encoding, Result, Str, Validity, Value, methods};

use crate::support::hex_digit;

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_class("CGI", Core::Object);
    cx.define_module("CGI::Escape");
    cx.define_builtins(Cgi::METHODS);
    Ok(())
}

const ENTITIES: [(u8, &[u8]); 5] =
    [(b'&', b"&amp;"), (b'<', b"&lt;"), (b'>', b"&gt;"), (b'"', b"&quot;"), (b'\'', b"&#39;")];

/// Runs `change` on the text, by way of UTF-8 if its encoding is not compatible with ASCII.
#[inline(always)]
pub fn as_ascii(cx: &mut Cx, text: Str, change: impl Fn(&mut Cx, Str) -> Result<Str>) -> Result<Str> {
    if text.encoding().is_ascii_compatible() {
        return change(cx, text);
    }
    let encode = |cx: &mut Cx, text: Str, encoding: Encoding| {
        let converted = cx.call(text.value(), "encode", &[cx.string(encoding.name()).value()])?;
        cx.to_str(converted)
    };
    let narrow = encode(cx, text, Encoding::UTF_8)?;
    let changed = change(cx, narrow)?;
    encode(cx, changed, text.encoding())
}

/// The text itself if there is nothing to escape.
pub fn escape_html(cx: &mut Cx, text: Str) -> Result<Str> {
    let is_special = |byte: &u8| matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'');
    let count = text.as_bytes(cx).iter().filter(|byte| is_special(byte)).count();
    if count == 0 {
        return Ok(text);
    }
    cx.check_allocation(text.len() + 5 * count)?;
    let escaped = cx.string_with_capacity(text.len() + 5 * count, text.encoding());
    for piece in text.as_bytes(cx).split_inclusive(is_special) {
        match ENTITIES.iter().find(|(byte, _)| piece.last() == Some(byte)) {
            Some((_, entity)) => [&piece[..piece.len() - 1], entity].iter().for_each(|it| escaped.append(cx, it)),
            None => escaped.append(cx, piece),
        }
    }
    Ok(escaped)
}

/// Decodes the entity that `bytes` start with, if the encoding has its character, and returns its length.
fn unescape_entity(bytes: &[u8], encoding: Encoding, out: &mut Vec<u8>) -> Option<usize> {
    if let Some((byte, entity)) = ENTITIES.iter().chain(&[(b'\'', &b"&apos;"[..])]).find(|it| bytes.starts_with(it.1)) {
        out.push(*byte);
        return Some(entity.len());
    }
    let (start, radix) = if bytes.strip_prefix(b"&#")?.first()? | 0x20 == b'x' { (3, 16) } else { (2, 10) };
    let end = start + bytes[start..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let code = u32::from_str_radix(str::from_utf8(&bytes[start..end]).ok()?, radix).ok()?;
    let limit = match encoding.name() {
        "UTF-8" => 0x10FFFF,
        "ISO-8859-1" => 0x100,
        _ => 0x80,
    };
    (bytes.get(end) == Some(&b';') && code < limit && encoding.encode(code, out)).then_some(end + 1)
}

fn unescape_html(cx: &mut Cx, text: Str) -> Result<Str> {
    let (mut rest, mut out) = (text.as_bytes(cx), Vec::with_capacity(text.len()));
    while let Some(at) = memchr::memchr(b'&', rest) {
        out.extend_from_slice(&rest[..at]);
        let len = unescape_entity(&rest[at..], text.encoding(), &mut out);
        out.extend(len.is_none().then_some(b'&'));
        rest = &rest[at + len.unwrap_or(1)..];
    }
    out.extend_from_slice(rest);
    Ok(cx.string_in(&out, text.encoding()))
}

pub fn escape_url(cx: &mut Cx, text: Str, is_form: bool) -> Result<Str> {
    cx.check_allocation(3 * text.len())?;
    let mut out = Vec::with_capacity(text.len() + 16);
    for &byte in text.as_bytes(cx) {
        let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
        match byte {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'.' | b'_' | b'~' => out.push(byte),
            b' ' if is_form => out.push(b'+'),
            _ => out.extend([b'%', digit(byte >> 4), digit(byte & 15)]),
        }
    }
    Ok(cx.string_in(&out, text.encoding()))
}

/// The result keeps the text's encoding if it is not valid in the one asked for.
fn unescape_url(cx: &mut Cx, text: Str, encoding: Option<Value>, is_form: bool) -> Result<Str> {
    let encoding = match (encoding, cx.find_builtin_class("CGI::Escape")) {
        (None, Some(module)) => cx.class_variable(module, cx.intern("@@accept_charset"))?,
        _ => encoding.unwrap_or_default(),
    };
    let encoding = lazuli_cfuncs::text::to_encoding(cx, encoding)?;
    let (mut rest, mut out) = (text.as_bytes(cx), Vec::with_capacity(text.len()));
    while let Some(&first) = rest.first() {
        let code = || Some(hex_digit(*rest.get(1)?)? << 4 | hex_digit(*rest.get(2)?)?);
        let (byte, len) = match first {
            b'%' => code().map_or((first, 1), |code| (code as u8, 3)),
            b'+' if is_form => (b' ', 1),
            _ => (first, 1),
        };
        out.push(byte);
        rest = &rest[len..];
    }
    Ok(cx.string_in(&out, if encoding.validity(&out) == Validity::Broken { text.encoding() } else { encoding }))
}

#[methods("CGI::Escape")]
impl Cgi {
    #[method("escapeHTML", "escape_html", "h")]
    fn escape_html(cx: &mut Cx, _: Value, text: Str) -> Result<Str> {
        let escaped = as_ascii(cx, text, escape_html)?;
        Ok(if escaped.value() == text.value() { text.copy(cx) } else { escaped })
    }

    #[method("unescapeHTML", "unescape_html")]
    fn unescape_html(cx: &mut Cx, _: Value, text: Str) -> Result<Str> {
        as_ascii(cx, text, unescape_html)
    }

    #[method]
    fn escape(cx: &mut Cx, _: Value, text: Str) -> Result<Str> {
        escape_url(cx, text, true)
    }

    #[method("escapeURIComponent", "escape_uri_component")]
    fn escape_component(cx: &mut Cx, _: Value, text: Str) -> Result<Str> {
        escape_url(cx, text, false)
    }

    #[method]
    fn unescape(cx: &mut Cx, _: Value, text: Str, encoding: Option<Value>) -> Result<Str> {
        unescape_url(cx, text, encoding, true)
    }

    #[method("unescapeURIComponent", "unescape_uri_component")]
    fn unescape_component(cx: &mut Cx, _: Value, text: Str, encoding: Option<Value>) -> Result<Str> {
        unescape_url(cx, text, encoding, false)
    }
}

//! `erb/escape`.

use lazuli_interp::{Core, Cx, Result, Str, Value, methods};

pub fn define_erb(cx: &mut Cx) -> Result<()> {
    cx.define_class("ERB", Core::Object);
    cx.define_module("ERB::Escape");
    cx.define_builtins(Erb::METHODS);
    Ok(())
}

fn entity(byte: u8) -> Option<&'static [u8]> {
    Some(match byte {
        b'&' => b"&amp;",
        b'<' => b"&lt;",
        b'>' => b"&gt;",
        b'"' => b"&quot;",
        b'\'' => b"&#39;",
        _ => return None,
    })
}

/// `None` if there is nothing to escape.
fn escape_html(cx: &Cx, text: Str) -> Option<Str> {
    let bytes = text.bytes();
    let mut found = bytes.iter().enumerate().filter_map(|(at, &byte)| Some((at, entity(byte)?))).peekable();
    found.peek()?;
    let (escaped, mut done) = (cx.string_with_capacity(bytes.len() + 24, text.encoding()), 0);
    for (at, entity) in found {
        escaped.append(cx, &bytes[done..at]);
        escaped.append(cx, entity);
        done = at + 1;
    }
    escaped.append(cx, &bytes[done..]);
    Some(escaped)
}

#[methods("ERB::Escape")]
impl Erb {
    #[method(module_function)]
    fn html_escape(cx: &mut Cx, _: Value, text: Value) -> Result<Str> {
        let text = cx.to_s(text)?;
        Ok(escape_html(cx, text).unwrap_or(text))
    }
}

//! The native half of `erb/escape`.

use lazuli_interp::{Core, Cx, Result, Str, Value, methods};

use crate::cgi::{as_ascii, escape_html, escape_url};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_class("ERB", Core::Object);
    cx.define_module("ERB::Escape");
    cx.define_module("ERB::Util");
    cx.define_builtins(Erb::METHODS);
    cx.define_builtins(Util::METHODS);
    Ok(())
}

#[methods("ERB::Escape")]
impl Erb {
    #[method(module_function)]
    fn html_escape(cx: &mut Cx, _: Value, text: Value) -> Result<Str> {
        let text = cx.to_s(text)?;
        as_ascii(cx, text, escape_html)
    }
}

#[methods("ERB::Util")]
impl Util {
    #[method("url_encode", "u", module_function)]
    fn url_encode(cx: &mut Cx, _: Value, text: Value) -> Result<Str> {
        let text = cx.to_s(text)?;
        escape_url(cx, text, false)
    }
}

//! The native half of `erb/escape`.

use lazuli_interp::{Core, Cx, Result, Str, Value, methods};

use crate::cgi::{as_ascii, escape_html};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_class("ERB", Core::Object);
    cx.define_module("ERB::Escape");
    cx.define_builtins(Erb::METHODS);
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

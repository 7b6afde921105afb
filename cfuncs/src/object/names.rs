//! Which names are those of locals, constants, and instance or class variables.

use std::borrow::Cow;

use lazuli_interp::{Core, Cx, Encoding, Result, Sym, Value};
use lazuli_text::transcode::Converter;

fn is_identifier(bytes: &[u8]) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80;
    bytes.first().is_some_and(|first| !first.is_ascii_digit()) && bytes.iter().all(is_word)
}

/// The text of a name, from whichever encoding.
fn decoded(bytes: &[u8], encoding: Encoding) -> Cow<'_, str> {
    let converted = || {
        let (mut input, mut text) = (bytes, Vec::new());
        Converter::new(encoding, Encoding::UTF_8, Default::default())?.convert(&mut input, &mut text, false).ok()?;
        String::from_utf8(text).ok()
    };
    let is_foreign = !bytes.is_ascii() && !encoding.is_utf8();
    is_foreign.then(converted).flatten().map_or_else(|| String::from_utf8_lossy(bytes), Cow::Owned)
}

pub fn text(cx: &Cx, name: Sym) -> String {
    decoded(cx.symbol_bytes(name), cx.symbol_encoding(name)).into_owned()
}

pub fn is_constant(bytes: &[u8], encoding: Encoding) -> bool {
    if bytes.is_ascii() {
        return bytes.first().is_some_and(u8::is_ascii_uppercase) && is_identifier(bytes);
    }
    let is_capital = |it: char| it.is_uppercase() || !it.is_lowercase() && it.to_lowercase().ne([it]);
    let text = decoded(bytes, encoding);
    is_identifier(text.as_bytes()) && text.starts_with(is_capital)
}

pub fn names_constant(cx: &Cx, name: Sym) -> bool {
    is_constant(cx.symbol_bytes(name), cx.symbol_encoding(name))
}

/// The name that `value` gives, or a NameError about `receiver` in the words of `complaint`.
fn checked(
    cx: &mut Cx,
    receiver: Value,
    value: Value,
    is_valid: impl Fn(&[u8], Encoding) -> bool,
    complaint: impl Fn(&str) -> String,
) -> Result<Sym> {
    let name = cx.to_sym(value)?;
    if is_valid(cx.symbol_bytes(name), cx.symbol_encoding(name)) {
        return Ok(name);
    }
    let given = if value.as_str().is_some() { value } else { name.value() };
    Err(cx.error_with(Core::NameError, complaint(&cx.text(name)), &[("name", given), ("receiver", receiver)]))
}

pub fn is_instance_variable(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"@").is_some_and(is_identifier)
}

pub fn instance_variable(cx: &mut Cx, receiver: Value, value: Value) -> Result<Sym> {
    let is_valid = |bytes: &[u8], _| is_instance_variable(bytes);
    checked(cx, receiver, value, is_valid, |name| format!("'{name}' is not allowed as an instance variable name"))
}

pub fn class_variable(cx: &mut Cx, receiver: Value, value: Value) -> Result<Sym> {
    let is_valid = |bytes: &[u8], _| bytes.strip_prefix(b"@@").is_some_and(is_identifier);
    checked(cx, receiver, value, is_valid, |name| format!("'{name}' is not allowed as a class variable name"))
}

pub fn constant(cx: &mut Cx, receiver: Value, value: Value) -> Result<Sym> {
    checked(cx, receiver, value, is_constant, |name| format!("wrong constant name {name}"))
}

pub fn local(cx: &mut Cx, receiver: Value, value: Value) -> Result<Sym> {
    let is_local = |bytes: &[u8], encoding| is_identifier(bytes) && !is_constant(bytes, encoding);
    checked(cx, receiver, value, is_local, |name| format!("'{name}' is not allowed as a local variable name"))
}

pub fn attribute(cx: &mut Cx, receiver: Value, value: Value) -> Result<Sym> {
    checked(cx, receiver, value, |bytes, _| is_identifier(bytes), |name| format!("invalid attribute name '{name}'"))
}

/// `name` between two ASCII affixes.
pub fn affixed(cx: &Cx, prefix: &str, name: Sym, suffix: &str) -> Sym {
    cx.intern_in(&[prefix.as_bytes(), cx.symbol_bytes(name), suffix.as_bytes()].concat(), cx.symbol_encoding(name))
}

/// An object's variables, without the hidden ones.
pub fn instance_variables(cx: &Cx, object: Value) -> Vec<Sym> {
    cx.ivar_names(object).iter().filter_map(Value::as_symbol).collect()
}

/// The encoding that Ruby gives a name with this text.
pub fn encoding_of(name: &str) -> Encoding {
    if name.is_ascii() { Encoding::US_ASCII } else { Encoding::UTF_8 }
}

//! The methods of String, a file for each topic.

mod append;
pub mod basic;
pub mod bytes;
mod case;
pub mod characters;
pub mod compare;
mod crypt;
mod layout;
mod lines;
pub mod numbers;
pub mod search;
mod sets;
pub mod slice;
mod split;
mod substitute;
mod trim;

use lazuli_interp::{Cx, Result, Str};

pub fn define(cx: &mut Cx) {
    for methods in [
        append::Append::METHODS,
        basic::Basic::METHODS,
        bytes::Bytes::METHODS,
        compare::Compare::METHODS,
        numbers::Numbers::METHODS,
        numbers::Characters::METHODS,
        case::Case::METHODS,
        characters::Characters::METHODS,
        crypt::Crypt::METHODS,
        layout::Layout::METHODS,
        lines::Lines::METHODS,
        search::Searches::METHODS,
        sets::Sets::METHODS,
        split::Split::METHODS,
        substitute::Substitute::METHODS,
        trim::Trim::METHODS,
        slice::Slice::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    cx.define_module("UnicodeNormalize");
    split::define_field_separator(cx);
}

/// For a bang method: takes on the new contents, or gives `None` if they are the same.
fn update(cx: &mut Cx, text: Str, make: impl FnOnce(&mut Cx) -> Result<Str>) -> Result<Option<Str>> {
    super::check_writable(cx, text)?;
    let new = make(cx)?;
    if new.as_bytes(cx) == text.as_bytes(cx) {
        return Ok(None);
    }
    cx.check_mutable(text.value())?;
    text.replace(cx, new);
    Ok(Some(text))
}

/// The text as it is now, for a loop that runs Ruby.
pub fn snapshot(cx: &Cx, text: Str) -> Str {
    text.validity();
    let copy = if text.value().is_frozen() { text } else { text.copy(cx) };
    copy.value().freeze();
    copy
}

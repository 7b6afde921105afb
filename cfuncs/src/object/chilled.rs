//! The warning for a change to a string literal.

use lazuli_interp::{Cx, Result, Str, raise};

/// For the first change to a string that a later Ruby will freeze.
#[inline]
pub fn warn_if_chilled(cx: &mut Cx, text: Str) -> Result<()> {
    if text.is_chilled() && !text.value().is_frozen() { thaw(cx, text) } else { Ok(()) }
}

#[inline(never)]
fn thaw(cx: &mut Cx, text: Str) -> Result<()> {
    if text.is_locked() {
        raise!(cx, RuntimeError, "can't modify string; temporarily locked");
    }
    text.set_chilled(false);
    if !super::warns_of_deprecation(cx) {
        return Ok(());
    }
    if text.is_from_symbol() {
        return cx.warn(&format!("string returned by :{}.to_s will be frozen in the future", text.lossy()));
    }
    let message = "literal string will be frozen in the future \
                   (run with --debug-frozen-string-literal for more information)";
    cx.warn(message)
}

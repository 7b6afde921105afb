//! What collections do alike with their contents: digging into them, hashing them and showing them.

use std::cell::Cell;

use lazuli_interp::{Cx, Encoding, Extension, Kind, Result, Str, Sym, Trace, Value, raise, sym};

use crate::base::guard_recursion;

/// Goes on from `found` with the rest of the keys of a `dig`.
pub fn dig_further(cx: &mut Cx, found: Value, keys: &[Value]) -> Result<Value> {
    if keys.is_empty() || found.is_nil() {
        return Ok(found);
    }
    cx.check_stack()?;
    match cx.try_call(found, sym::DIG, keys)? {
        Some(result) => Ok(result),
        None => raise!(cx, TypeError, "{} does not have #dig method", cx.type_name(found)),
    }
}

/// Whether a value holds no others, so that an operation on it cannot come back to its container.
#[inline]
pub fn is_leaf(value: Value) -> bool {
    matches!(value.kind(), Kind::Immediate | Kind::String | Kind::Float | Kind::Bignum)
}

/// `guard_recursion`, skipped where the contents are all leaves.
#[inline]
pub fn guard_unless<T>(
    cx: &mut Cx,
    is_flat: bool,
    (name, this, other): (Sym, Value, Value),
    work: impl FnOnce(&mut Cx, bool) -> Result<T>,
) -> Result<T> {
    if is_flat { work(cx, false) } else { guard_recursion(cx, name, this, other, work) }
}

#[derive(Default, Trace)]
struct CyclesMet(Cell<u64>);

impl Extension for CyclesMet {}

/// The result of `hash`, given the `digest` of the contents. Whatever reaches a cycle gets one same code,
/// since two structures can be `eql?` with their cycles at different depths.
pub fn hash_contents(
    cx: &mut Cx,
    this: Value,
    is_flat: bool,
    digest: impl FnOnce(&mut Cx) -> Result<u64>,
) -> Result<i64> {
    if is_flat {
        return Ok(digest(cx)? as i64 >> 1);
    }
    Ok(unless_cyclic(cx, this, Value::NIL, digest)?.map_or(0, |code| code as i64 >> 1))
}

/// The code that `work` gives for `this`, unless it meets a cycle. `role` tells nested guards on one object apart.
fn unless_cyclic(
    cx: &mut Cx,
    this: Value,
    role: Value,
    work: impl FnOnce(&mut Cx) -> Result<u64>,
) -> Result<Option<u64>> {
    let cycles = &cx.state::<CyclesMet>().0;
    let before = cycles.get();
    let code = guard_recursion(cx, sym::HASH, this, role, |cx, is_recursive| {
        if is_recursive { Ok(cycles.replace(before + 1)) } else { work(cx) }
    })?;
    Ok((cycles.get() == before).then_some(code))
}

/// `None` if it reaches a cycle. A script's own `hash` may come back to its object through new Arrays each time.
fn code_of_element(cx: &mut Cx, value: Value) -> Result<Option<u64>> {
    if let Some(code) = cx.plain_hash_code(value) {
        return Ok(Some(if value.as_float().is_some_and(f64::is_nan) { 0 } else { code }));
    }
    if cx.method_of(value, sym::HASH).is_some_and(|method| method.is_builtin()) {
        return cx.hash_code(value).map(Some);
    }
    unless_cyclic(cx, value, Value::TRUE, |cx| cx.hash_code(value))
}

/// Mixes the codes of `values`, in order, into `seed`.
pub fn digest(cx: &mut Cx, seed: u64, values: impl Iterator<Item = Value>) -> Result<u64> {
    let mut code = cx.hash_word(cx.hash_word(seed));
    for value in values {
        cx.check_halt()?;
        let Some(next) = code_of_element(cx, value)? else { break };
        code = cx.hash_word(code.rotate_left(5) ^ (next | 1));
    }
    Ok(code)
}

/// A text whose encoding has no ASCII in it, written in ASCII.
fn escaped(cx: &Cx, text: Str) -> String {
    let show = |bytes: &[u8]| match text.encoding().decode(bytes).filter(|_| text.encoding().is_unicode()) {
        Some((code @ 0x20..0x7f, _)) => char::from(code as u8).into(),
        Some((code @ ..0x1_0000, _)) => format!("\\u{code:04X}"),
        Some((code, _)) => format!("\\u{{{code:X}}}"),
        None => bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>(),
    };
    let mut rest = text.as_bytes(cx);
    let next = || if rest.is_empty() { None } else { rest.split_off(..text.encoding().char_len(rest).max(1)) };
    std::iter::from_fn(next).map(show).collect()
}

/// The text of an `inspect`, which takes its encoding from the first piece that is shown.
pub struct Listing {
    text: Str,
    has_pieces: bool,
}

impl Listing {
    pub fn new(cx: &Cx, opening: &str) -> Listing {
        Listing { text: cx.string_in(opening.as_bytes(), Encoding::US_ASCII), has_pieces: false }
    }

    pub fn mark(&self, cx: &Cx, punctuation: &str) {
        self.text.append(cx, punctuation.as_bytes());
    }

    pub fn add(&mut self, cx: &mut Cx, piece: Str) -> Result<()> {
        if !piece.encoding().is_ascii_compatible() {
            self.mark(cx, &escaped(cx, piece));
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_pieces, true) {
            self.text.set_encoding(piece.encoding());
        }
        self.text.concat(cx, piece)
    }

    pub fn show(&mut self, cx: &mut Cx, value: Value) -> Result<()> {
        let shown = cx.inspect(value)?;
        self.add(cx, shown)
    }

    pub fn show_all(&mut self, cx: &mut Cx, values: impl Iterator<Item = Value>) -> Result<()> {
        values.enumerate().try_for_each(|(index, value)| {
            self.mark(cx, if index > 0 { ", " } else { "" });
            self.show(cx, value)
        })
    }

    pub fn close(self, cx: &Cx, closing: &str) -> Str {
        self.mark(cx, closing);
        self.text
    }
}

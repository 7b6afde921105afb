//! Array. The methods that yield are in the Ruby files beside this one.

mod access;
mod build;
mod compare;
mod edit;
mod order;
mod sets;
mod text;

use lazuli_interp::{Cx, Result, raise};

pub fn define(cx: &Cx) {
    for methods in [
        access::Access::METHODS,
        build::Building::METHODS,
        compare::Comparing::METHODS,
        edit::Editing::METHODS,
        order::Ordering::METHODS,
        sets::SetOperations::METHODS,
        text::Text::METHODS,
    ] {
        cx.define_builtins(methods);
    }
}

/// An index from the start, given one that counts from the end if it is negative.
#[inline]
pub fn from_start(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok()
}

fn count_of(cx: &mut Cx, count: i64) -> Result<usize> {
    match usize::try_from(count) {
        Ok(count) => Ok(count),
        Err(_) => raise!(cx, ArgumentError, "negative array size"),
    }
}

//! The methods of String, a file for each topic.

mod append;
pub mod basic;
mod bytes;
pub mod compare;
mod numbers;
pub mod position;
pub mod slice;

use lazuli_interp::Cx;

pub fn define(cx: &mut Cx) {
    for methods in [
        append::Append::METHODS,
        basic::Basic::METHODS,
        bytes::Bytes::METHODS,
        compare::Compare::METHODS,
        numbers::Numbers::METHODS,
        slice::Slice::METHODS,
    ] {
        cx.define_builtins(methods);
    }
}

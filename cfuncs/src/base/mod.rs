//! What every area may use.

pub mod cells;
pub mod errno;
pub mod grants;
pub mod recursion;
pub mod version;

use std::cmp::Ordering;

use lazuli_interp::builtin::Builtin;
use lazuli_interp::model::library::Group;
use lazuli_interp::{Class, Cx, FromValue, Result, Str, Value, raise};
pub use recursion::guard_recursion;

/// An argument that fits 32 bits, signed or not.
#[derive(Clone, Copy)]
pub struct Int(pub i32);

impl FromValue for Int {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Int> {
        match cx.to_i64(value)? {
            number @ ..-0x8000_0000 => raise!(cx, RangeError, "integer {number} too small to convert to 'int'"),
            number @ 0x1_0000_0000.. => raise!(cx, RangeError, "integer {number} too big to convert to 'int'"),
            number => Ok(Int(number as i32)),
        }
    }
}

/// Defines a block of builtins in another class than the one that it names.
pub(crate) fn define_in(cx: &Cx, class: Class, builtins: &'static [Builtin]) {
    cx.define_group(class, Group::Rust(builtins));
}

/// `String#<=>`.
pub fn compare_strings(left: Str, right: Str) -> Ordering {
    left.compare_bytes(right).then_with(|| {
        if left.equals(right) { Ordering::Equal } else { left.encoding().index().cmp(&right.encoding().index()) }
    })
}

//! Array, Hash, Range, Set, Struct and Data, and the Enumerable that they share.

mod array;
mod contents;
mod enumerable;
mod hash;
mod literals;
mod range;
mod record;
mod set;

use lazuli_interp::Cx;

pub fn define(cx: &mut Cx) {
    array::define(cx);
    hash::define(cx);
    record::define(cx);
    set::define(cx);
    cx.define_builtins(enumerable::Definitions::METHODS);
    cx.define_builtins(enumerable::Selection::METHODS);
    cx.define_builtins(enumerable::Support::METHODS);
    cx.define_builtins(literals::Literals::METHODS);
    cx.define_builtins(range::Ranges::METHODS);
}

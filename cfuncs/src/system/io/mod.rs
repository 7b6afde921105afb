//! IO. Buffering, and whatever runs once per line or byte, is in Rust; modes, encodings and options are in Ruby.

mod globals;
mod output;
pub mod stream;

use lazuli_interp::{Allocator, Core, Cx};

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::IO, Allocator::Custom(|cx, class| Ok(stream::allocate(cx, class).value())));
    for methods in [output::Writing::METHODS, output::Printing::METHODS] {
        cx.define_builtins(methods);
    }
    globals::define(cx);
}

//! String, Symbol, Encoding and Regexp: the builtins over `lazuli-text` and `lazuli-regexp`.

mod checks;
mod encoding;
mod format;
mod string;
mod symbol;

pub use checks::{OrRaise, check_writable};
pub use encoding::{default_external, default_internal, encoding_value, to_encoding};
pub use format::format;
use lazuli_interp::{Core, Cx};

pub fn define(cx: &mut Cx) {
    for class in [Core::String, Core::Symbol] {
        cx.add_mixin(cx.core(class), cx.core(Core::Comparable), false);
    }
    encoding::define(cx);
    string::define(cx);
    for methods in [symbol::Symbols::METHODS, format::Kernel::METHODS, format::Strings::METHODS] {
        cx.define_builtins(methods);
    }
}

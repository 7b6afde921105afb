//! String, Symbol, Encoding and Regexp: the builtins over `lazuli-text` and `lazuli-regexp`.

mod checks;
mod encoding;
mod format;
mod pack;
pub mod regexp;
pub(crate) mod string;
mod symbol;

pub use checks::{OrRaise, check_unbroken, check_writable, to_i32, warn_if_chilled};
pub use encoding::{
    End, as_encoding, conversion_error, conversion_options, default_external, default_internal, encoding_value,
    find_encoding, no_converter, to_encoding,
};
pub use format::format;
use lazuli_interp::{Core, Cx, MethodBody, Visibility};
pub use string::search::find_bytes;

pub fn define(cx: &mut Cx) {
    for class in [Core::String, Core::Symbol] {
        cx.add_mixin(cx.core(class), cx.core(Core::Comparable), false);
    }
    encoding::define(cx);
    string::define(cx);
    regexp::define(cx);
    for methods in [
        symbol::Symbols::METHODS,
        format::Kernel::METHODS,
        format::Strings::METHODS,
        pack::Arrays::METHODS,
        pack::Strings::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    undefine_on_singleton(cx, Core::Symbol, &["new"]);
    undefine_on_singleton(cx, Core::Encoding, &["new"]);
}

fn undefine_on_singleton(cx: &Cx, class: Core, names: &[&str]) {
    let singleton = cx.lookup_class(cx.core(class).value());
    for name in names {
        cx.install_method(cx.new_method(singleton, cx.intern(name), MethodBody::Undefined, Visibility::Public));
    }
}

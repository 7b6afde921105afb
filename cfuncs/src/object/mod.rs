//! The object model as Ruby code sees it: objects, modules, procs, methods, exceptions and evaluation.

mod basic;
mod recursion;

use lazuli_interp::Cx;
pub use recursion::guard_recursion;

pub fn define(cx: &mut Cx) {
    for methods in [basic::BasicObjects::METHODS, basic::Classes::METHODS, basic::Hooks::METHODS] {
        cx.define_builtins(methods);
    }
}

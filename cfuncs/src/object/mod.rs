//! The object model as Ruby code sees it: objects, modules, procs, methods, exceptions and evaluation.

mod basic;

use lazuli_interp::Cx;

pub fn define(cx: &mut Cx) {
    for methods in [basic::BasicObjects::METHODS, basic::Classes::METHODS, basic::Hooks::METHODS] {
        cx.define_builtins(methods);
    }
}

//! Files and folders.

mod path;

use lazuli_interp::Cx;

pub fn define(cx: &Cx) {
    cx.define_builtins(path::Paths::METHODS);
}

//! String, Symbol, Encoding and Regexp.

use lazuli_interp::Cx;

pub fn define(_cx: &mut Cx) {}

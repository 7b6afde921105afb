//! Array, Hash, Range, Struct and the other collections.

use lazuli_interp::Cx;

pub fn define(_cx: &mut Cx) {}

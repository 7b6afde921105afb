//! Integer, Float and the rest of the numeric tower.

use lazuli_interp::Cx;

pub fn define(_cx: &mut Cx) {}

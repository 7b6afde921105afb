//! Fibers, threads and what they synchronize with.

use lazuli_interp::Cx;

pub fn define(_cx: &mut Cx) {}

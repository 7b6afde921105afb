//! The fast engine: a tree is written out in PCRE2's syntax, and PCRE2 compiles and runs it.

mod ffi;
mod translate;

pub(crate) use ffi::{Code, Outcome, STEP_LIMIT, Scratch};
pub(crate) use translate::{Fidelity, translate};

//! The fast engine: a tree is written out in PCRE2's syntax, and PCRE2 compiles and runs it.

mod ffi;
mod inline;
mod scans;
mod translate;

pub(crate) use ffi::{Code, Limits, Outcome, Scratch};
pub(crate) use inline::Inlined;
pub(crate) use scans::RepeatedScans;
pub(crate) use translate::{Fidelity, translate};

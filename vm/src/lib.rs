//! Ruby 4.0 in Rust, with a Cranelift JIT.

#[cfg(feature = "command")]
#[doc(hidden)]
pub mod command;

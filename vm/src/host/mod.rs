//! Rust in Ruby: closures as methods, and types as classes.

pub(crate) mod class;
pub(crate) mod function;
pub(crate) mod object;

//! Rust in Ruby: closures as methods, and types as classes.

pub(crate) mod class;
mod function;
pub(crate) mod object;

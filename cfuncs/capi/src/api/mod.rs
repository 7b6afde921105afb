//! The functions of the API, by topic. `build/signatures.rs` tells how they are declared.
//!
//! Those that are called often, or that take pointers, are in Rust. Those that only call builtins are in Ruby.

pub mod array;
pub mod blocks;
pub mod calls;
pub mod class;
pub mod control;
pub mod data;
pub mod debug;
pub mod encoding;
pub mod gc;
pub mod hash;
pub mod io;
pub mod number;
pub mod object;
pub mod process;
pub mod range;
pub mod string;
pub mod symbol;
pub mod thread;
pub mod types;
pub mod variable;

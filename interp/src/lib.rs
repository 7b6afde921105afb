//! The object model, bytecode compiler and interpreter of Lazuli.
//!
//! This crate is internal to Lazuli and promises no stable API. Everything hangs off one [`Cx`].

extern crate self as lazuli_interp;

pub mod abi;
pub mod backtrace;
pub mod builtin;
pub mod bytecode;
pub mod call;
pub mod code;
pub mod compile;
mod context;
mod convert;
pub mod coverage;
pub mod error;
pub mod eval;
pub mod frame;
pub mod halt;
pub mod heap;
mod intrinsic;
pub mod model;
mod pause;
pub mod position;
pub mod precompiled;
mod preemption;
pub mod profiling;
mod releasing;
pub mod run;
pub mod sealing;
pub mod specials;
pub mod tracing;
mod value;
mod warning;

pub use call::Args;
pub use call::block::{Block, Proc};
pub use code::Code;
pub use context::{Cx, Extension, Hooks, Interrupter, Stack};
pub use convert::{FromValue, IntoValue};
pub use error::{Result, Thrown};
pub use heap::{Array, CellTable, Gc, Hash, Kind, Mut, Mutable, Native, Object, Range, Str, Trace};
pub use lazuli_gc::{Config as GcConfig, Survivors, Tracer, with_spilled_registers};
pub use lazuli_macros::{Trace, methods};
pub use lazuli_text::{Encoding, Validity};
pub use model::class::{Allocator, Class};
pub use model::core::Core;
pub use model::method::{Method, MethodBody, Visibility};
pub use model::symbol::{Name, Sym, sym};
pub use value::Value;

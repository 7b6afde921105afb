//! Ruby 4.0 for Rust hosts, with a JIT, a sandbox, and limits that scripts cannot escape.
//!
//! ```
//! use std::time::Duration;
//! use lazuli::{ErrorKind, Vm};
//!
//! let vm = Vm::builder().time_limit(Duration::from_millis(200)).build()?;
//! vm.define_function("shout", |_, text: String| Ok(text.to_uppercase()))?;
//! vm.eval::<()>("def greet(name) = shout(\"hello, #{name}\")")?;
//! assert_eq!(vm.call_function::<String>("greet", "world")?, "HELLO, WORLD");
//!
//! let runaway = vm.eval::<()>("begin; loop {}; rescue Exception; retry; end");
//! assert_eq!(runaway.unwrap_err().kind(), ErrorKind::TimeLimit);
//! # Ok::<(), lazuli::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | make a VM, with its limits and grants | [`Builder`] |
//! | start many VMs with the same libraries and scripts | [`Template`] |
//! | run Ruby, and call it | [`Vm`], [`IntoArgs`] |
//! | pass data | [`IntoRuby`], [`FromRuby`], [`Value`], and `Serde` with the feature `serde` |
//! | let Ruby call Rust | [`Vm::define_function`], [`FromArgs`], [`HostClass`] |
//! | run scripts on an executor | [`Vm::eval_async`], [`Vm::define_async_function`] |
//! | release things at a known point | [`Scope`], [`Lent`] |
//! | see where scripts spend time or memory | [`Profile`] |
//! | handle failures | [`Error`] |
//!
//! The API has no `unsafe`, and safe Rust cannot use it to corrupt memory.

#![deny(missing_docs)]

mod args;
mod builder;
mod calls;
mod convert;
mod error;
mod futures;
mod host;
mod jit;
mod limits;
mod meter;
#[cfg(doctest)]
mod misuse;
mod profile;
mod raising;
mod scope;
#[cfg(feature = "serde")]
mod serde;
mod stats;
mod template;
mod value;
mod vm;
mod watchdog;

pub use args::{Block, FromArgs, IntoArgs, Keyword, Keywords, Lent, Rest};
pub use builder::{Builder, FolderAccess, Grant};
pub use calls::Script;
pub use convert::{Bytes, FromRuby, IntoRuby, Symbol};
pub use error::{Error, ErrorKind, Result};
pub use host::class::{ClassBuilder, HostClass};
pub use jit::JitOptions;
pub use limits::InterruptHandle;
pub use meter::Metered;
pub use profile::{Profile, ProfileLine, ProfileMode};
pub use scope::Scope;
#[cfg(feature = "serde")]
pub use serde::Serde;
pub use stats::GcStats;
pub use template::Template;
pub use value::{Tracer, Value};
pub use vm::Vm;

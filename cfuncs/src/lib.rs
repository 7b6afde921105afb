//! The core library of Lazuli, in Rust and in Ruby. `docs/internals/builtins.md` shows how to add to it.
//!
//! An area uses only those before it in this list, which `tests/layers.rs` checks: `base`, `object`, `numeric`, `text`,
//! `collections`, `marshal`, `concurrency`, `tracing`, `system`, `loading`.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod base;
mod collections;
mod concurrency;
pub mod loading;
mod marshal;
mod numeric;
mod object;
mod prelude;
pub mod system;
pub mod text;
mod tracing;

pub use base::recursion::guard_recursion;
pub use concurrency::{alarm, awaiting, foreign, hosting, mutex, observing};
use lazuli_interp::{Cx, Result};
pub use numeric::{coerce, exact};
pub use object::weak::finalize_foreign_with;
pub use object::{exception_to_raise, method_to_proc};

/// Defines every builtin in a new VM.
pub fn define(cx: &mut Cx) -> Result<()> {
    concurrency::reserve_state(cx);
    object::define(cx);
    tracing::define(cx);
    loading::define(cx);
    numeric::define(cx);
    text::define(cx);
    collections::define(cx);
    marshal::define(cx);
    system::define(cx);
    concurrency::define(cx);
    prelude::define(cx)?;
    cx.is_booting = false;
    Ok(())
}

//! The core library of Lazuli, in Rust and in Ruby. `docs/builtins.md` shows how to add to it.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod cells;
mod collections;
mod concurrency;
mod marshal;
mod numeric;
mod object;
mod prelude;
pub mod system;
pub mod text;

pub use concurrency::{alarm, hosting, mutex};
use lazuli_interp::{Cx, Result};
pub use numeric::{coerce, exact};
pub use object::method_to_proc;

/// Defines every builtin in a new VM.
pub fn define(cx: &mut Cx) -> Result<()> {
    concurrency::reserve_state(cx);
    object::define(cx);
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

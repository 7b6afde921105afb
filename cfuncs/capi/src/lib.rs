//! CRuby's C API, for extensions that are built from source. `docs/internals/c-api.md` gives the design.
//!
//! The API has no argument for the VM, and extensions keep values in statics. So one VM of a process owns all native
//! code, and this crate alone has a global for it.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod api;
mod blocking;
mod call;
mod closure;
mod convert;
pub mod digest;
pub mod kit;
mod library;
mod prelude;
mod ruby;
mod shims;
mod wrapped;

pub use wrapped::owned_bytes;

/// Lets a VM `require` extensions.
pub fn offer(cx: &lazuli_interp::Cx) {
    lazuli_cfuncs::loading::native::offer(cx, library::load);
}

//! `Array#pack` and `String#unpack`.
//!
//! [`pack`] pulls converted values from a [`Source`], and [`unpack`] pushes [`Item`]s to a closure, so the VM supplies
//! only coercion and allocation.

mod mail;
mod read;
mod template;
mod write;

pub use read::{Item, unpack};
pub use write::{Source, pack};

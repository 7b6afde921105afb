//! The layouts of cells, and the only code that reads or writes them.
//!
//! Handles such as [`Str`] and [`Array`] are plain copies of a pointer. They stay valid while they are on
//! the native stack, which is scanned conservatively, or in a traced field. Allocation never collects,
//! so it needs only `&Cx`; whatever can collect or run Ruby takes `&mut Cx`. A `Vec<Value>` is invisible
//! to the collector: across such a call, keep values in an [`Array`].

pub mod array;
mod collect;
pub mod hash;
mod hash_code;
mod header;
mod limit;
mod mutable;
mod native;
pub mod number;
pub mod object;
pub mod string;
mod table;

pub use array::Array;
pub use hash::Hash;
pub use header::{ClassKey, Header, Kind, keep_until_old, write_barrier};
pub use mutable::{Mut, Mutable};
pub use native::{Gc, NATIVE_DATA_OFFSET, Native, Trace};
pub use number::Bignum;
pub use object::{Object, Range};
pub use string::Str;
pub use table::CellTable;

pub(crate) use collect::Roots;
pub(crate) use header::handle;
pub(crate) use native::accessors;

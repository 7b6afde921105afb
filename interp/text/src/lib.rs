//! Ruby's encodings and text algorithms, on plain bytes.
//!
//! Nothing here knows about the VM: a string is a `&[u8]` and an [`Encoding`], and a failure is a value that carries
//! what the Ruby exception needs. No input panics.

mod encoding;
mod float;
mod inspect;
mod symbol;

pub use encoding::{Chars, Encoding, Scan, Validity};
pub use float::float_to_s;
pub use inspect::inspect_string;
pub use symbol::is_plain_symbol;

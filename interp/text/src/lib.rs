//! Ruby's encodings and text algorithms, on plain bytes.
//!
//! Nothing here knows about the VM: a string is a `&[u8]` and an [`Encoding`], and a failure is a value that carries
//! what the Ruby exception needs. No input panics. A width or a count in a template can ask for up to 2 GiB.

pub mod big;
pub mod calendar;
pub mod case;
pub mod dump;
mod encoding;
mod error;
mod float;
mod inspect;
mod pace;
pub mod pack;
pub mod parse;
pub mod scrub;
mod search;
pub mod sprintf;
pub mod strftime;
pub mod succ;
mod symbol;
pub mod tr;
pub mod transcode;
pub mod unicode;

pub use encoding::{Chars, Encoding, Scan, Validity};
pub use error::{Error, ErrorClass};
pub use float::float_to_s;
pub use inspect::inspect_string;
pub use pace::{Pace, Pacer};
pub use search::find;
pub use symbol::is_plain_symbol;

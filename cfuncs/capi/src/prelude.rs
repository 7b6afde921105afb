//! The names that declarations of the API are written with. `build/types.rs` knows each by its spelling here.

pub use std::ffi::{CStr, c_char, c_int, c_long, c_longlong, c_uint, c_ulong, c_ulonglong, c_void};

pub use lazuli_interp::{Args, Array, Class, Core, Cx, Encoding, Hash, Proc, Result, Str, Sym, Value, raise};

pub use crate::call::{Call, Function, Word};
pub use crate::convert::{Contents, EncodingInfo, Holder, Id, Never, Span, Values, safepoint};
pub(crate) use crate::ruby;

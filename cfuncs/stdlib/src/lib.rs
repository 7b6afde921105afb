//! The standard libraries that are built in. Each is Ruby files in `lib/`, and may have a native half here, which is
//! defined only when its file is required.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod escape;

use lazuli_cfuncs::system::library::{self, Library};
use lazuli_interp::Cx;

/// Each entry is a file's name without `.rb`. After it may come `[builtin]`, to compile it like the core library, and
/// `=> define`, for its native half.
macro_rules! libraries {
    ($($name:literal $([$builtin:ident])? $(=> $define:path)?),* $(,)?) => {
        &[$(Library {
            name: concat!($name, ".rb"),
            source: include_str!(concat!("../lib/", $name, ".rb")),
            define: libraries!(@define $($define)?),
            is_builtin: libraries!(@flag $($builtin)?),
        }),*]
    };
    (@define) => { None };
    (@define $define:path) => { Some($define) };
    (@flag) => { false };
    (@flag builtin) => { true };
}

static LIBRARIES: &[Library] = libraries! {
    "erb/escape" => escape::define_erb,
};

/// Lets a VM `require` these libraries.
pub fn offer(cx: &Cx) {
    library::offer(cx, LIBRARIES);
}

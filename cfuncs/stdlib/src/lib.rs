//! The standard libraries that are built in. Each is Ruby files in `lib/`, and may have a native half here, which is
//! defined only when its file is required.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod escape;
mod etc;
mod socket;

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

    "English",
    "base64",
    "bigdecimal",
    "bigdecimal/arithmetic",
    "bigdecimal/rounding",
    "bigdecimal/util",
    "bundler",
    "bundler/setup",
    "date",
    "date/calendar",
    "date/date_time",
    "date/parse",
    "date/strptime",
    "delegate",
    "erb",
    "erb/compiler",
    "erb/util",
    "etc" [builtin] => etc::define,
    "forwardable",
    "io/console",
    "io/console/size",
    "io/wait",
    "lazuli/gems",
    "lazuli/gems/locator",
    "lazuli/gems/lockfile",
    "lazuli/gems/places",
    "lazuli/gems/specification",
    "lazuli/gems/version",
    "ostruct",
    "random/formatter",
    "rubygems",
    "securerandom",
    "singleton",
    "socket" [builtin] => socket::define,
    "socket/addrinfo" [builtin],
    "socket/basic" [builtin],
    "socket/kinds" [builtin],
    "time",
};

/// Lets a VM `require` these libraries.
pub fn offer(cx: &Cx) {
    library::offer(cx, LIBRARIES);
}

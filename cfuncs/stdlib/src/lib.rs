//! The standard libraries that are built in. Each is Ruby files in `lib/`, and may have a native half here, which is
//! defined only when its file is required.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod digest;
mod escape;
mod etc;
mod json;
mod socket;
mod strscan;
mod support;
mod yaml;
mod zlib;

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
    "cgi",
    "cgi/escape" => escape::define_cgi,
    "cgi/util",
    "digest" => digest::define,
    "digest/bubblebabble",
    "digest/md5" => digest::define_md5,
    "digest/sha1" => digest::define_sha1,
    "digest/sha2" => digest::define_sha2,
    "erb/escape" => escape::define_erb,
    "json" => json::define,
    "json/common",
    "json/ext",
    "json/ext/generator",
    "json/ext/parser",
    "json/version",
    "psych" => yaml::define,
    "psych/dumper",
    "psych/events",
    "psych/loader",
    "psych/nodes",
    "psych/scalar_scanner",
    "strscan" => strscan::define,
    "yaml",
    "zlib" => zlib::define,
    "zlib/gzip",
    "zlib/gzip_reader",

    "English",
    "base64",
    "bigdecimal",
    "bigdecimal/arithmetic",
    "bigdecimal/math",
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

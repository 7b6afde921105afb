//! The standard libraries that are built in. Each is a folder here, with its Ruby files and perhaps a native half, which
//! is defined only when its file is required. `docs/internals/builtins.md` shows how to add one.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod bigdecimal;
mod cgi;
mod coverage;
mod date;
mod digest;
mod erb;
mod etc;
mod json;
mod monitor;
mod objspace;
#[cfg(feature = "openssl")]
mod openssl;
mod prism;
mod psych;
mod random_formatter;
mod rbconfig;
mod rubygems;
mod socket;
mod sources;
mod stringio;
mod strscan;
mod support;
mod time;
mod timeout;
mod zlib;

use std::path::Path;
use std::sync::LazyLock;

use lazuli_cfuncs::loading::library::{self, Library, Precedence};
use lazuli_interp::Cx;
pub use rubygems::{offer_did_you_mean, prefer_built_in, serve_as_ruby};

/// A library's folder, the release that it follows, its [`Precedence`], and the files that have a native half.
macro_rules! library {
    ($folder:ident, $version:literal, $precedence:ident $(, $file:literal => $define:path)* $(,)?) => {
        Library {
            name: stringify!($folder),
            version: $version,
            precedence: Precedence::$precedence,
            files: include!(concat!(env!("OUT_DIR"), "/", stringify!($folder), ".rs")),
            natives: &[$(($file, $define)),*],
        }
    };
}

#[rustfmt::skip]
static LIBRARIES: &[Library] = &[
    library!(adapters, "4.0.6", Always),
    library!(autoloaded, "4.0.6", Always),
    library!(base64, "0.3.0", Fallback),
    library!(benchmark, "0.5.0", Fallback),
    library!(bigdecimal, "4.0.1", Always, "bigdecimal" => bigdecimal::define),
    library!(cgi, "4.0.6", Preferred, "cgi/escape" => cgi::define),
    library!(coverage, "4.0.6", Always, "coverage" => coverage::define),
    library!(csv, "3.3.5", Fallback),
    library!(date, "3.5.1", Always, "date" => date::define),
    library!(delegate, "0.6.1", Fallback),
    library!(did_you_mean, "2.0.0", Always),
    library!(digest, "3.2.1", Always, "digest" => digest::define, "digest/md5" => digest::define_md5,
        "digest/rmd160" => digest::define_rmd160, "digest/sha1" => digest::define_sha1, "digest/sha2" => digest::define_sha2),
    library!(english, "0.8.1", Fallback),
    library!(erb, "6.0.1", Always, "erb/escape" => erb::define),
    library!(etc, "1.4.6", Always, "etc" => etc::define),
    library!(fcntl, "1.3.0", Always),
    library!(fileutils, "1.8.0", Fallback),
    library!(find, "0.2.0", Fallback),
    library!(forwardable, "1.4.0", Fallback),
    library!(io_console, "0.8.2", Always),
    library!(io_nonblock, "0.3.2", Always),
    library!(io_wait, "0.4.0", Always),
    library!(ipaddr, "1.2.8", Fallback),
    library!(json, "2.18.0", Always, "json" => json::define),
    library!(lockfile, "4.0.6", Always),
    library!(logger, "1.7.0", Fallback),
    library!(monitor, "4.0.6", Always, "monitor" => monitor::define),
    library!(net_http, "0.9.1", Fallback),
    library!(objspace, "4.0.6", Always, "objspace" => objspace::define),
    library!(open3, "0.2.1", Fallback),
    #[cfg(feature = "openssl")]
    library!(openssl, "4.0.2", Always, "openssl" => openssl::define),
    library!(optparse, "0.8.1", Fallback),
    library!(ostruct, "0.6.3", Fallback),
    library!(pathname, "0.4.0", Always),
    library!(pp, "0.6.3", Fallback),
    library!(prettyprint, "0.2.0", Fallback),
    library!(prism, "2.1.0", Always, "prism/prism" => prism::define),
    library!(psych, "5.3.1", Always, "psych" => psych::define),
    library!(pty, "4.0.6", Always),
    library!(random_formatter, "4.0.6", Always, "random/formatter" => random_formatter::define),
    library!(rbconfig, "4.0.6", Always, "rbconfig" => rbconfig::define),
    library!(ripper, "4.0.6", Always),
    library!(rubygems, "4.0.0", Always, "lazuli/gems" => rubygems::define),
    library!(securerandom, "0.4.1", Fallback),
    library!(shellwords, "0.2.2", Fallback),
    library!(singleton, "0.3.0", Fallback),
    library!(socket, "4.0.6", Always, "socket" => socket::define),
    library!(stringio, "3.2.0", Always, "stringio" => stringio::define),
    library!(strscan, "3.1.6", Always, "strscan" => strscan::define),
    library!(tempfile, "0.3.1", Fallback),
    library!(time, "0.4.2", Preferred, "time" => time::define),
    library!(timeout, "0.6.0", Preferred, "timeout" => timeout::define),
    library!(tmpdir, "0.3.1", Fallback),
    library!(tsort, "0.2.0", Fallback),
    library!(uri, "1.1.1", Fallback),
    library!(weakref, "0.1.4", Fallback),
    library!(zlib, "3.2.3", Always, "zlib" => zlib::define),
];

/// The same, with the Ruby files as they are in the source tree now.
static LIVE_LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| LIBRARIES.iter().map(read_again).collect());

fn read_again(library: &Library) -> Library {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(library.name);
    let read = |(name, path): (String, _)| Some((&*name.leak(), &*std::fs::read_to_string(path).ok()?.leak()));
    let files: Vec<_> = sources::ruby_files(&folder).into_iter().filter_map(read).collect();
    Library { files: files.leak(), ..*library }
}

/// Lets a VM `require` these libraries.
pub fn offer(cx: &Cx) {
    let is_live = cfg!(debug_assertions) && std::env::var_os("LAZULI_LIVE_LIBRARIES").is_some();
    library::offer(cx, if is_live { &LIVE_LIBRARIES } else { LIBRARIES }, &rubygems::Gems);
}

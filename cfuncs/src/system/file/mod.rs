//! Files and folders.

mod glob;
mod path;
mod pattern;

use lazuli_interp::{Core, Cx, Encoding};

#[rustfmt::skip]
const CONSTANTS: &[(&str, i32)] = &[
    ("RDONLY", libc::O_RDONLY), ("WRONLY", libc::O_WRONLY), ("RDWR", libc::O_RDWR), ("APPEND", libc::O_APPEND),
    ("CREAT", libc::O_CREAT), ("EXCL", libc::O_EXCL), ("NONBLOCK", libc::O_NONBLOCK), ("TRUNC", libc::O_TRUNC),
    ("NOCTTY", libc::O_NOCTTY), ("SYNC", libc::O_SYNC), ("DSYNC", libc::O_DSYNC), ("NOFOLLOW", libc::O_NOFOLLOW),
    ("BINARY", 0), ("SHARE_DELETE", 0),
    ("RSYNC", libc::O_RSYNC),
    ("DIRECT", libc::O_DIRECT),
    ("TMPFILE", libc::O_TMPFILE),
    ("NOATIME", libc::O_NOATIME),
    ("LOCK_SH", libc::LOCK_SH), ("LOCK_EX", libc::LOCK_EX), ("LOCK_UN", libc::LOCK_UN), ("LOCK_NB", libc::LOCK_NB),
    ("FNM_NOESCAPE", pattern::NO_ESCAPE), ("FNM_PATHNAME", pattern::PATH_NAME), ("FNM_DOTMATCH", pattern::DOT_MATCH),
    ("FNM_CASEFOLD", pattern::CASE_FOLD), ("FNM_EXTGLOB", pattern::BRACES), ("FNM_SYSCASE", 0), ("FNM_SHORTNAME", 0),
];

pub fn define(cx: &Cx) {
    cx.define_class("Dir", Core::Object);
    for methods in [path::Paths::METHODS, pattern::Matching::METHODS, glob::Globbing::METHODS] {
        cx.define_builtins(methods);
    }
    cx.add_mixin(cx.core(Core::IO), cx.define_module("File::Constants"), false);
    super::define_numbers(cx, "File::Constants", CONSTANTS);
    for (name, text) in
        [("Constants::NULL", "/dev/null"), ("SEPARATOR", "/"), ("Separator", "/"), ("PATH_SEPARATOR", ":")]
    {
        cx.name_builtin(&format!("File::{name}"), cx.string_in(text.as_bytes(), Encoding::US_ASCII).value().freeze());
    }
    cx.name_builtin("File::ALT_SEPARATOR", lazuli_interp::Value::NIL);
}

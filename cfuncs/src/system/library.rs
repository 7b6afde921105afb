//! The libraries that are built into the executable, for `require` to find after the load path.

use std::path::Path;

use lazuli_interp::{Cx, Value};

/// Where they seem to be.
pub const FOLDER: &str = "<internal:lib>";

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../lib/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = sources! {
    "fcntl.rb" "io/buffer.rb"
    "io/nonblock.rb" "monitor.rb" "pathname.rb" "pathname/core.rb" "pp.rb" "process/tms.rb" "rbconfig.rb" "rbconfig/sizeof.rb"
    "stringio.rb" "timeout.rb" "tmpdir.rb"
};

/// The names of former libraries that are part of the core now.
const PROVIDED: [&str; 9] = [
    "enumerator.so",
    "thread.rb",
    "fiber.so",
    "rational.so",
    "complex.so",
    "pathname.so",
    "ruby2_keywords.rb",
    "set.rb",
    "io/wait.so",
];

/// Whether a library stands in for one that CRuby has in C, and so is compiled like the core library.
pub fn is_builtin(path: &Path) -> bool {
    path.strip_prefix(FOLDER).is_ok_and(|name| name == Path::new("stringio.rb"))
}

pub fn source(path: &Path) -> Option<&'static str> {
    let name = path.strip_prefix(FOLDER).ok()?;
    SOURCES.iter().find(|(known, _)| name == Path::new(known)).map(|(_, text)| *text)
}

pub(super) fn define(cx: &Cx) {
    if let Some(loaded) = cx.global_entry("$\"").value.as_array().filter(|it| it.is_empty()) {
        PROVIDED.iter().for_each(|name| loaded.push(cx, Value::freeze(cx.string(name).value())));
    }
}

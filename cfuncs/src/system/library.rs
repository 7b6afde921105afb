//! The libraries that are built into the executable, for `require` to find after the load path.

use std::cell::Cell;
use std::path::Path;

use lazuli_interp::{Cx, Extension, Result, Trace, Value};

use crate::concurrency;

/// Where they seem to be.
pub const FOLDER: &str = "<internal:lib>";

macro_rules! library {
    ($name:literal) => {
        Library { name: $name, source: include_str!(concat!("../../lib/", $name)), define: None, is_builtin: false }
    };
}

const OWN: &[Library] = &[
    library!("fcntl.rb"),
    Library { is_builtin: true, ..library!("io/buffer.rb") },
    library!("io/nonblock.rb"),
    Library { define: Some(concurrency::monitor::define), is_builtin: true, ..library!("monitor.rb") },
    library!("pathname.rb"),
    library!("pathname/core.rb"),
    library!("pp.rb"),
    library!("process/tms.rb"),
    library!("rbconfig.rb"),
    library!("rbconfig/sizeof.rb"),
    Library { is_builtin: true, ..library!("stringio.rb") },
    Library { define: Some(concurrency::alarm::define), ..library!("timeout.rb") },
    library!("tmpdir.rb"),
];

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

/// A file that another crate builds in.
#[derive(Clone, Copy)]
pub struct Library {
    /// Such as `digest/md5.rb`.
    pub name: &'static str,
    pub source: &'static str,
    /// Defines its native half, just before its source runs.
    pub define: Option<fn(&mut Cx) -> Result<()>>,
    /// Whether it stands in for C, and so is compiled like the core library.
    pub is_builtin: bool,
}

#[derive(Default, Trace)]
struct Offered {
    #[trace(unsafe_skip)]
    libraries: Cell<&'static [Library]>,
}

impl Extension for Offered {}

/// Lets `require` find these too.
pub fn offer(cx: &Cx, libraries: &'static [Library]) {
    cx.state::<Offered>().libraries.set(libraries);
}

pub fn find(cx: &Cx, path: &Path) -> Option<Library> {
    let wanted = path.strip_prefix(FOLDER).ok()?;
    OWN.iter().chain(cx.state::<Offered>().libraries.get()).find(|it| wanted == Path::new(it.name)).copied()
}

pub(super) fn define(cx: &Cx) {
    if let Some(loaded) = cx.global_entry("$\"").stored().as_array().filter(|it| it.is_empty()) {
        PROVIDED.iter().for_each(|name| loaded.push(cx, Value::freeze(cx.string(name).value())));
    }
}

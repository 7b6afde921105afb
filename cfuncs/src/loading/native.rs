//! Extensions in C.

use std::path::Path;

use lazuli_interp::{Cx, Result, raise};

/// Whether the file is a library that was built for Lazuli.
pub fn is_loadable(_: &Cx, _: &Path) -> bool {
    false
}

pub fn load(cx: &mut Cx, path: &Path) -> Result<()> {
    raise!(cx, LoadError, "C extensions are not supported - {}", path.display());
}

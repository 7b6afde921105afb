//! The primitives of `rbconfig`, which put the files for building extensions where a compiler finds them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lazuli_cfuncs::system::errno;
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_extensions::kit;
use lazuli_interp::{Cx, Result, Str, Value, methods};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_module("RbConfig");
    cx.define_builtins(Kit::METHODS);
    Ok(())
}

fn path_of(cx: &Cx, name: Str) -> &Path {
    Path::new(OsStr::from_bytes(name.as_bytes(cx)))
}

#[methods("RbConfig")]
impl Kit {
    #[method(singleton, primitive)]
    fn kit_folder(cx: &mut Cx, _: Value, cache: Str) -> Str {
        cx.string(kit::folder_in(path_of(cx, cache)).as_os_str().as_bytes())
    }

    #[method(singleton, primitive)]
    fn unpack_kit(cx: &mut Cx, _: Value, folder: Str) -> Result<()> {
        host::require(cx, Grant::Files)?;
        kit::unpack(path_of(cx, folder))
            .map_err(|failure| errno::io_error(cx, &failure, &format!(" - {}", folder.lossy())))
    }
}

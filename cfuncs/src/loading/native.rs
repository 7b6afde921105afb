//! Telling the C extensions that were built for Lazuli from those for CRuby, and handing them to their loader.

use std::cell::Cell;
use std::path::Path;

use elf::ElfStream;
use elf::endian::AnyEndian;
use lazuli_interp::{Cx, Extension, Result, Trace};

use crate::system::host::{self, Grant};

/// The version of the binary interface. It changes whenever an extension has to be built again.
/// `Gem.extension_api_version` must change with it, or RubyGems takes the old builds for good ones.
const ABI_VERSION: u32 = 1;

/// Opens the extension at a path, and runs its `Init_` function.
pub type Loader = fn(&mut Cx, &Path) -> Result<()>;

#[derive(Default, Trace)]
struct Offered(#[trace(unsafe_skip)] Cell<Option<Loader>>);

impl Extension for Offered {}

pub fn offer(cx: &Cx, loader: Loader) {
    cx.state::<Offered>().0.set(Some(loader));
}

/// Whether the file was built with Lazuli's headers, which leave a section in it. None of its code runs.
pub fn is_loadable(cx: &Cx, path: &Path) -> bool {
    if !host::is_granted(cx, Grant::Files) {
        return false;
    }
    let file = std::fs::File::open(path).ok().and_then(|file| ElfStream::<AnyEndian, _>::open_stream(file).ok());
    let section = format!(".note.lazuli.abi{ABI_VERSION}");
    file.is_some_and(|mut file| matches!(file.section_header_by_name(&section), Ok(Some(_))))
}

pub(super) fn load(cx: &mut Cx, path: &Path) -> Result<()> {
    host::require(cx, Grant::NativeCode)?;
    match cx.state::<Offered>().0.get() {
        Some(load) => load(cx, path),
        None => cx.not_implemented("loading C extensions"),
    }
}

//! `Lazuli.profile`.

use std::io;

use lazuli_cfuncs::system::errno;
use lazuli_cfuncs::system::host::{self, FilePath, Grant};
use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Block, Core, Cx, Result, Thrown, Value, methods, raise};

use crate::{Destination, Mode, Profiler, Request};

fn mode_of(cx: &mut Cx, name: Value) -> Result<Mode> {
    let Some(name) = name.as_symbol() else { raise!(cx, TypeError, "mode must be a Symbol") };
    cx.text(name).parse().map_err(|complaint: String| cx.error(Core::ArgumentError, complaint))
}

fn file_error(cx: &mut Cx, failure: &io::Error, path: &FilePath) -> Thrown {
    match failure.raw_os_error() {
        Some(code) => path.error(cx, code, "rb_sysopen"),
        None => cx.error(Core::ArgumentError, format!("{failure}: {path}")),
    }
}

#[methods("Lazuli")]
impl Profiling {
    /// The profile is written however the block ends.
    #[method(singleton)]
    fn profile(cx: &mut Cx, _: Value, path: FilePath, options: Keywords, block: Block) -> Result<Value> {
        host::require(cx, Grant::Files)?;
        let [mode] = options.only(cx, ["mode"])?;
        let mode = mode.map_or(Ok(Mode::Cpu), |name| mode_of(cx, name))?;
        let destination = Destination::open(path.as_path());
        let destination = Some(destination.map_err(|failure| file_error(cx, &failure, &path))?);
        let started = Profiler::of(cx).start(cx, Request { mode, destination, ignores_other_threads: true }, false);
        let id = started.map_err(|failure| errno::io_error(cx, &failure, " - the profiler's timer"))?;

        let outcome = cx.yield_to(block, &[]);
        let ended = Profiler::of(cx).stop(cx, id);
        match ended.and_then(|(profile, request)| request.destination?.write(&profile).err()) {
            Some(failure) if outcome.is_ok() => Err(file_error(cx, &failure, &path)),
            _ => outcome,
        }
    }
}

/// The module `Lazuli` must exist.
pub fn define(cx: &Cx) {
    cx.define_builtins(Profiling::METHODS);
}

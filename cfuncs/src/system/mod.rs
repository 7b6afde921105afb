//! The world outside the VM: files, processes, the environment and the clock.

mod clock;
pub(crate) mod errno;
mod exit;
mod file;
mod gc;
pub mod host;
pub(crate) mod io;
mod program;

pub use exit::{Ending, finish};
use lazuli_interp::Cx;
pub use program::{Program, description};

pub(crate) fn define(cx: &mut Cx) {
    cx.define_builtins(exit::Exiting::METHODS);
    for define in [errno::define, io::define, file::define, clock::define, gc::define, program::define] {
        define(cx);
    }
}

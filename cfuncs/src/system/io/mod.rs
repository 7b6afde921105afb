//! IO.
//!
//! Reading is a pipeline of three stages: bytes come from the descriptor (`source`), are converted (`conversion`), and
//! are cut into lines and characters (`lines`). Reads by count take from the first stage, and never read ahead. Writing
//! runs the other way, into `sink`. No stage blocks: `device` only tries, and `wait` lets other threads run.

mod buffer;
mod control;
mod conversion;
mod device;
mod fcntl;
mod globals;
mod input;
mod lines;
mod modes;
mod open;
mod output;
mod sink;
mod source;
pub mod stream;
mod unbuffered;
mod wait;

pub use globals::set_last_line;
use lazuli_interp::{Allocator, Core, Cx, Value};
pub use lines::line_arguments;
pub use modes::{Mode, byte_order_mark};
pub use output::{print, puts};

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::IO, Allocator::Custom(|cx, class| Ok(stream::allocate(cx, class).value())));
    for methods in [
        control::Control::METHODS,
        control::Locking::METHODS,
        fcntl::Commands::METHODS,
        input::Reading::METHODS,
        lines::Lines::METHODS,
        modes::Modes::METHODS,
        open::Opening::METHODS,
        open::OpeningFiles::METHODS,
        output::Printing::METHODS,
        output::Writing::METHODS,
        unbuffered::Unbuffered::METHODS,
        wait::Waiting::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    super::define_numbers(
        cx,
        "IO",
        &[
            ("SEEK_SET", 0),
            ("SEEK_CUR", 1),
            ("SEEK_END", 2),
            ("SEEK_DATA", libc::SEEK_DATA),
            ("SEEK_HOLE", libc::SEEK_HOLE),
        ],
    );
    super::define_numbers(cx, "IO", &[("READABLE", 1), ("PRIORITY", 2), ("WRITABLE", 4)]);
    for direction in ["Readable", "Writable"] {
        let [Some(again), Some(in_progress)] =
            [libc::EAGAIN, libc::EINPROGRESS].map(|it| super::errno::class_for(cx, it))
        else {
            continue;
        };
        let class = cx.define_class(&format!("IO::EAGAINWait{direction}"), again);
        cx.add_mixin(class, cx.define_module(&format!("IO::Wait{direction}")), false);
        cx.name_builtin(&format!("IO::EWOULDBLOCKWait{direction}"), Value::from(class));
        let connecting = cx.define_class(&format!("IO::EINPROGRESSWait{direction}"), in_progress);
        cx.add_mixin(connecting, cx.builtin_class(&format!("IO::Wait{direction}")), false);
    }
    globals::define(cx);
}

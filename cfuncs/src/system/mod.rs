//! The world outside the VM: files, processes, the environment and the clock.

pub(crate) mod calls;
mod clock;
mod env;
pub(crate) mod exit;
mod file;
pub mod folders;
mod gc;
pub mod host;
pub mod hosted;
pub(crate) mod io;
pub mod peers;
mod process;
pub mod time;

pub use env::variable as environment_variable;
pub use exit::{Ending, finish, report};
pub use io::stream;
pub use io::stream::flush_all;
pub use io::{Mode, byte_order_mark, line_arguments, print, puts, set_last_line};
use lazuli_interp::{Cx, Value};
pub(crate) use process::identity::set_title;
pub(crate) use process::process_id;

pub use crate::base::errno;
pub use crate::base::version::{RUBY_VERSION, description};
pub use crate::object::location::{objects as location_objects, place_of};

pub(crate) fn define(cx: &mut Cx) {
    for methods in
        [exit::Exiting::METHODS, calls::PlainCalls::METHODS, calls::PathCalls::METHODS, calls::FileCalls::METHODS]
    {
        cx.define_builtins(methods);
    }
    crate::concurrency::end_process_with(cx, |cx, outcome| finish(cx, outcome).exit());
    env::define(cx);
    for define in [errno::define, io::define, file::define, clock::define, gc::define, process::define, time::define] {
        define(cx);
    }
}

fn define_numbers(cx: &Cx, owner: &str, numbers: &[(&str, i32)]) {
    let owner = cx.builtin_class(owner);
    numbers.iter().for_each(|&(name, number)| cx.init_constant(owner, cx.intern(name), Value::fixnum(number.into())));
}

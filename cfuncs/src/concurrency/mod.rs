//! Fibers, threads and what they synchronize with. `docs/concurrency.md` gives the design.

pub mod alarm;
pub mod awaiting;
mod context;
mod enumerator;
mod fiber;
pub mod foreign;
pub mod hosting;
pub mod mutex;
pub mod observing;
mod offload;
mod queue;
mod readiness;
mod scheduler;
pub mod signal;
mod stacks;
mod thread;
mod thread_methods;
mod timer;
mod trimming;
mod waiting;

use std::cell::Cell;

use lazuli_interp::{Class, Cx, Extension, MethodBody, Result, Trace, Value, Visibility};
pub use offload::{offload, offload_call};
pub use readiness::{Watch, poll_now};
pub use scheduler::{forget_descriptor, is_reserved_descriptor};
pub use thread::{Wait, after_fork, end_other_threads};
pub use waiting::{Turnstile, fiber_scheduler, fiber_scheduler_with, interval, wait_for_descriptors};

/// Every switch looks the scheduler up, and the state that is made first is found fastest.
pub fn reserve_state(cx: &Cx) {
    scheduler::Scheduler::of(cx);
}

pub fn current_fiber(cx: &Cx) -> Value {
    scheduler::Scheduler::of(cx).fiber().value()
}

pub fn current_thread(cx: &Cx) -> Value {
    scheduler::Scheduler::of(cx).thread().value()
}

/// Lets through the interrupts that `Thread.handle_interrupt` holds until a call that may block.
pub fn before_blocking(cx: &mut Cx) -> Result<()> {
    scheduler::deliver_pending(cx, true)
}

/// Ends the process, after a program that has ended with this outcome.
type Ending = fn(&mut Cx, Result<Value>) -> !;

#[derive(Default, Trace)]
struct ProcessEnd(#[trace(unsafe_skip)] Cell<Option<Ending>>);

impl Extension for ProcessEnd {}

/// Says what to do when the main thread ends on a stack of its own, as it does after a `fork` from another thread.
pub fn end_process_with(cx: &Cx, ending: Ending) {
    cx.state::<ProcessEnd>().0.set(Some(ending));
}

fn end_process(cx: &mut Cx, outcome: Result<Value>) -> ! {
    cx.state::<ProcessEnd>().0.get().expect("it is set as the VM starts")(cx, outcome)
}

fn forbid_copies(cx: &Cx, class: Class) {
    cx.install_method(cx.new_method(class, cx.intern("initialize_copy"), MethodBody::Undefined, Visibility::Private));
}

pub fn define(cx: &mut Cx) {
    cx.hooks.interrupt = scheduler::interrupt;
    cx.define_builtins(waiting::Sleeping::METHODS);
    for define in [fiber::define, thread::define, mutex::define, queue::define, signal::define, enumerator::define] {
        define(cx);
    }
}

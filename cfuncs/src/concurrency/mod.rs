//! Fibers, threads and what they synchronize with. `docs/concurrency.md` gives the design.

mod context;
mod enumerator;
mod fiber;
pub mod hosting;
mod mutex;
mod queue;
mod scheduler;
pub mod signal;
mod stacks;
mod thread;
mod timer;
mod waiting;

use lazuli_interp::{Cx, Value};
pub use scheduler::{descriptor_closed, has_other_threads};
pub use thread::{after_fork, end_other_threads};
pub use waiting::{fiber_scheduler, interval, pause, wait_for_descriptors};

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

pub fn define(cx: &mut Cx) {
    cx.hooks.interrupt = scheduler::interrupt;
    cx.define_builtins(waiting::Sleeping::METHODS);
    for define in [fiber::define, thread::define, mutex::define, queue::define, signal::define, enumerator::define] {
        define(cx);
    }
}

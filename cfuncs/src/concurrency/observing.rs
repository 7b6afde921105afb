//! What a profiler may know of threads and fibers.

use lazuli_interp::frame::Record;
use lazuli_interp::{Cx, Gc, Value};

use super::context;
pub use super::current_thread;
use super::fiber::{Fiber, Stage};
use super::scheduler::Scheduler;
use super::thread::Thread;

/// The current fiber, unless it has ended.
pub fn live_fiber(cx: &Cx) -> Option<Value> {
    let fiber = Scheduler::of(cx).fiber();
    (fiber.stage.get() != Stage::Dead).then(|| fiber.value())
}

/// Whether the current fiber waits once it has given way to `next`: for another thread, or for its fiber scheduler.
/// Any other switch is more like a call or a return.
pub fn is_wait(cx: &Cx, next: Value) -> bool {
    let (current, Some(next)) = (Scheduler::of(cx).fiber(), next.downcast::<Fiber>()) else { return false };
    let is_scheduled = !current.is_blocking.get() && !current.thread().fiber_scheduler.get().is_nil();
    current.thread() != next.thread() || is_scheduled && current.resuming.get().is_none()
}

/// Where each of the other threads will go on.
pub fn fibers_of_other_threads(cx: &Cx) -> Vec<Value> {
    let scheduler = Scheduler::of(cx);
    let threads = scheduler.threads.borrow();
    threads.iter().filter(|&&it| it != scheduler.thread()).map(|it| it.fiber.get().value()).collect()
}

pub fn thread_of(fiber: Value) -> Option<Value> {
    fiber.downcast::<Fiber>()?.thread.get().map(Gc::value)
}

/// The name that a script gave it, or `main`.
pub fn thread_name(cx: &Cx, thread: Value) -> Option<String> {
    let given = cx.ivar(thread, cx.intern("name")).and_then(Value::as_str).map(|name| name.lossy());
    given.or_else(|| (thread.downcast::<Thread>() == Some(Scheduler::of(cx).main())).then(|| "main".into()))
}

/// The newest record of a fiber that is suspended. It is valid until the fiber runs or is collected.
pub fn resting_record(fiber: Value) -> Option<*const Record> {
    context::resting_stack(fiber.downcast()?).map(|stack| stack.top.cast_const())
}

//! Work that only one thread may do at a time: requiring a file, running an autoload, building a `/o` regexp.

use std::cell::RefCell;

use lazuli_interp::{Block, Code, Cx, Extension, Result, Trace, Value, methods};
use rustc_hash::FxHashMap;

use crate::concurrency::{current_fiber, current_thread, fiber_scheduler};

/// Who is doing such work: a thread, or under a fiber scheduler one of its fibers.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub(super) struct Worker {
    thread: Value,
    fiber: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doer {
    Nobody,
    Me,
    Another,
}

impl Worker {
    pub(super) fn current(cx: &mut Cx) -> Worker {
        let fiber = if fiber_scheduler(cx).is_some() { current_fiber(cx) } else { Value::NIL };
        Worker { thread: current_thread(cx), fiber }
    }
}

/// The child of a `fork` has lost the other threads, and what they had begun is nobody's.
pub(super) fn doer(cx: &mut Cx, worker: Option<Worker>) -> Result<Doer> {
    let (Some(worker), me) = (worker, Worker::current(cx)) else { return Ok(Doer::Nobody) };
    // A blocking fiber cannot wait for one of its own thread.
    if worker == me || worker.thread == me.thread && (me.fiber.is_nil() || worker.fiber.is_nil()) {
        return Ok(Doer::Me);
    }
    Ok(if cx.call_original(worker.thread, "alive?", &[])?.is_truthy() { Doer::Another } else { Doer::Nobody })
}

/// Lets the other one go on.
pub(super) fn wait_briefly(cx: &mut Cx) -> Result<()> {
    cx.call_original(cx.main, "sleep", &[cx.float(0.001)]).map(drop)
}

/// Who is running each block that was given to `exclusively`.
#[derive(Default, Trace)]
struct Running(RefCell<FxHashMap<Code, Worker>>);

impl Extension for Running {}

#[methods("Kernel")]
impl Exclusion {
    /// Runs the block once no other thread is running it.
    #[method(singleton, primitive)]
    fn exclusively(cx: &mut Cx, _: Value, block: Block) -> Result<Value> {
        let (running, code) = (&cx.state::<Running>().0, block.code());
        loop {
            let worker = running.borrow().get(&code).copied();
            match doer(cx, worker)? {
                Doer::Another => wait_briefly(cx)?,
                Doer::Me => return cx.yield_to(block, &[]),
                Doer::Nobody => break,
            }
        }
        let me = Worker::current(cx);
        running.borrow_mut().insert(code, me);
        let outcome = cx.yield_to(block, &[]);
        running.borrow_mut().remove(&code);
        outcome
    }
}

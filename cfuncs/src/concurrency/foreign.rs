//! What C extensions need of threads.
//!
//! Ruby's threads share one native thread, and so a C library's thread-local variables and locks. A thread that has been
//! called back from C therefore keeps its turn until it is out of C again, unless it blocks, or that takes very long.

use std::cell::Cell;
use std::time::{Duration, Instant};

use lazuli_interp::backtrace::Activation;
use lazuli_interp::{Cx, Extension, Result, Trace, Value};

pub use super::current_thread;
pub use super::offload::{Completion, Operation};
use super::scheduler::{self, Scheduler};
pub use super::signal::{accept_nudges, nudge};
use super::thread::Thread;
pub use super::thread::Wait;

/// How much longer such a turn may be. A callback may be waiting for another thread in a loop.
const LONGEST_DELAY: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(1);

#[derive(Default, Trace)]
struct Turns {
    has_extensions: Cell<bool>,
    /// When the switch was first put off, and when last.
    #[trace(unsafe_skip)]
    postponed: Cell<Option<(Instant, Instant)>>,
}

impl Extension for Turns {}

/// To be called before the first extension runs.
pub fn expect_extensions(cx: &Cx) {
    cx.state::<Turns>().has_extensions.set(true);
}

pub fn has_extensions(cx: &Cx) -> bool {
    cx.state::<Turns>().has_extensions.get()
}

/// When to try again, if the running thread is not to be left now.
pub(super) fn postponed_switch(cx: &Cx) -> Option<Instant> {
    let turns = cx.state::<Turns>();
    let earlier = turns.postponed.take();
    if !turns.has_extensions.get() || is_only_thread(cx) {
        return None;
    }
    cx.walk(|activation| matches!(activation, Activation::Builtin(method) if method.is_foreign()).then_some(()))?;
    let now = Instant::now();
    let since = earlier.filter(|&(_, last)| now - last < LONGEST_DELAY).map_or(now, |(first, _)| first);
    if now - since > LONGEST_DELAY {
        return None;
    }
    turns.postponed.set(Some((since, now)));
    Some(now + RETRY)
}

pub fn is_only_thread(cx: &Cx) -> bool {
    Scheduler::of(cx).threads.borrow().len() <= 1
}

/// Whether nothing but a signal could want the VM while this thread blocks it.
pub fn may_block(cx: &Cx) -> bool {
    is_only_thread(cx) && !cx.halting.is_possible && Scheduler::of(cx).alarms.first_deadline().is_none()
}

/// Runs this thread's traps, and raises what other threads have sent to it.
pub fn handle_interrupts(cx: &mut Cx) -> Result<()> {
    scheduler::deliver(cx, true)
}

/// Whether something has been sent to this thread, even if it is masked.
pub fn has_pending_interrupt(cx: &Cx) -> bool {
    !Scheduler::of(cx).thread().pending.borrow().is_empty()
}

/// Lets other threads run if they are due to, as C code asks for.
pub fn offer_turn(cx: &mut Cx) -> Result<()> {
    let is_due = cx.interrupter.is_rung();
    cx.poll()?;
    if is_due { scheduler::pass(cx) } else { Ok(()) }
}

pub fn is_alive(thread: Value) -> bool {
    thread.downcast::<Thread>().is_some_and(|it| it.is_alive())
}

/// Leaves an exception or a kill that has reached this thread too early for its next poll.
pub fn put_back(cx: &Cx, reason: Value) {
    let scheduler = Scheduler::of(cx);
    scheduler.post(cx, scheduler.thread(), reason.as_object().map_or(super::thread::KILL, |it| it.value()));
    cx.interrupter.ring();
}

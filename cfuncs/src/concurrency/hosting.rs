//! What a host's calls need of threads and fibers.
//!
//! A frame of the host may hold borrows and data that must not change threads, so none may be left suspended once
//! control is back with the host. A fiber therefore cannot leave one behind, and a thread in one is waited for.

use std::time::Duration;

use lazuli_interp::halt::Halt;
use lazuli_interp::{Cx, Gc};

use super::fiber::Fiber;
use super::scheduler::Scheduler;
use super::thread::Wait;
use super::{context, mutex, waiting};

/// How often a wait for other threads looks whether it is over.
const PATIENCE: Duration = Duration::from_millis(1);

/// Keeps the running fiber from being abandoned while a function of the host runs on it.
pub struct HostCall(Gc<Fiber>);

impl HostCall {
    #[inline]
    pub fn begin(cx: &Cx) -> HostCall {
        let fiber = Scheduler::of(cx).fiber();
        fiber.host_calls.update(|count| count + 1);
        HostCall(fiber)
    }
}

impl Drop for HostCall {
    #[inline]
    fn drop(&mut self) {
        self.0.host_calls.update(|count| count - 1);
    }
}

/// Runs the other threads until `is_done`. If they cannot get there, the VM halts, which unwinds them.
pub fn run_others_until(cx: &mut Cx, is_done: impl Fn() -> bool) {
    let scheduler = Scheduler::of(cx);
    while !is_done() {
        if cx.halted().is_some() {
            scheduler.stand_in_line();
            context::switch(cx, scheduler.next(cx));
            continue;
        }
        let is_stuck = |it: &Gc<_>| *it == scheduler.thread() || matches!(it.wait.get(), Some(Wait::ForThreads));
        let is_hopeless = scheduler.threads.borrow().iter().all(is_stuck);
        if is_hopeless || waiting::pause(cx, PATIENCE).is_err() {
            let thrown = cx.halt(Halt::Threads);
            cx.take_thrown(thrown);
        }
    }
}

/// Ends a halt, once the main thread has unwound. The other threads die, and every lock is free afterwards.
pub fn recover(cx: &mut Cx) {
    let scheduler = Scheduler::of(cx);
    run_others_until(cx, || scheduler.threads.borrow().len() == 1);
    let main = scheduler.main();
    let last_held = || main.mutexes.borrow().last().copied();
    while let Some(held) = last_held() {
        _ = mutex::release(cx, held).map_err(|thrown| cx.take_thrown(thrown));
    }
    main.pending.borrow_mut().clear();
    main.masks.borrow_mut().clear();
    scheduler.cancel_timer();
    scheduler.has_woken_all.set(false);
    cx.end_halt();
}

/// Unwinds the other threads, which frees what their builtins hold.
pub fn shut_down(cx: &mut Cx) {
    if Scheduler::of(cx).threads.borrow().len() > 1 {
        let thrown = cx.halt(Halt::Threads);
        cx.take_thrown(thrown);
        recover(cx);
    }
}

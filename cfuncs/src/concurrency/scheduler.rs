//! Chooses the thread to run, waits when there is none, and delivers what threads send to each other.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use lazuli_interp::backtrace::Activation;
use lazuli_interp::error::Destination;
use lazuli_interp::{Args, Class, Cx, Extension, Gc, Result, Thrown, Trace, Value};

use super::fiber::Fiber;
use super::stacks::Pool;
use super::thread::{Thread, Wait};
use super::timer::Timer;
use super::{context, signal};
use crate::object::exception_to_raise;

/// How many polls an interrupt waits for a builtin that is written in Ruby to reach the program's own code.
const MOST_DEFERRALS: u32 = 200;

/// How long a VM that waits for descriptors may overlook a request to halt.
const HALT_LATENCY: Duration = Duration::from_millis(4);

#[derive(Default, Trace)]
pub struct Scheduler {
    pub fiber: Cell<Option<Gc<Fiber>>>,
    pub main: Cell<Option<Gc<Thread>>>,
    /// The fiber of the stack that the VM was entered on, which outlives even a `fork` from another thread.
    pub hub: Cell<Option<Gc<Fiber>>>,
    /// Those that are alive, oldest first.
    pub threads: RefCell<Vec<Gc<Thread>>>,
    pub fatal: Cell<Option<Class>>,
    pub ignores_deadlock: Cell<bool>,
    pub is_in_trap: Cell<bool>,
    /// A halt wakes every thread once, and none waits again.
    pub has_woken_all: Cell<bool>,
    runnable: RefCell<VecDeque<Gc<Thread>>>,
    /// By deadline, and then by address.
    #[trace(skip)]
    sleepers: RefCell<BTreeMap<(Instant, u64), Gc<Thread>>>,
    /// Those that wait for descriptors.
    pollers: RefCell<Vec<Gc<Thread>>>,
    deferrals: Cell<u32>,
    #[trace(skip)]
    timer: RefCell<Option<Timer>>,
    #[trace(skip)]
    pub stacks: Pool,
    #[trace(skip)]
    pub abandoned: context::Abandoned,
}

impl Extension for Scheduler {}

impl Scheduler {
    #[inline]
    pub fn of<'a>(cx: &Cx) -> &'a Scheduler {
        cx.state()
    }

    pub fn fiber(&self) -> Gc<Fiber> {
        self.fiber.get().expect("the first fiber is made at boot")
    }

    pub fn thread(&self) -> Gc<Thread> {
        self.fiber().thread()
    }

    pub fn main(&self) -> Gc<Thread> {
        self.main.get().expect("the main thread is made at boot")
    }

    /// Puts a thread that is new or waiting at the end of the line.
    pub fn wake(&self, cx: &Cx, thread: Gc<Thread>) {
        let Some(wait) = thread.edit().wait.take() else { return };
        if let Wait::Until(deadline) = wait {
            self.sleepers.borrow_mut().remove(&(deadline, thread.value().bits()));
        }
        if !thread.descriptors.is_empty() {
            self.pollers.borrow_mut().retain(|&it| it != thread);
        }
        self.runnable.borrow_mut().push_back(thread);
        if thread != self.thread() {
            self.set_ticking(cx, true);
        }
    }

    pub(super) fn stand_in_line(&self) {
        self.runnable.borrow_mut().push_back(self.thread());
    }

    pub(super) fn set_ticking(&self, cx: &Cx, ticks: bool) {
        let mut timer = self.timer.borrow_mut();
        if ticks && timer.is_none() {
            *timer = Timer::start(cx.interrupter.clone());
        }
        timer.iter_mut().for_each(|timer| timer.set_ticking(ticks));
    }

    fn awaits_events(&self) -> bool {
        !self.sleepers.borrow().is_empty() || !self.pollers.borrow().is_empty()
    }

    /// Wakes the threads whose time or descriptor has come. If `idles`, it first waits for that, or for a signal.
    fn gather_events(&self, cx: &Cx, idles: bool) {
        let earliest = || self.sleepers.borrow().first_key_value().map(|(&(deadline, _), &thread)| (deadline, thread));
        let pollers = self.pollers.borrow().clone();
        if idles || !pollers.is_empty() {
            let mut wanted: Vec<_> =
                pollers.iter().flat_map(|thread| thread.get().descriptors.iter().copied()).collect();
            let left = earliest().map(|(deadline, _)| deadline.saturating_duration_since(Instant::now()));
            idle(cx, &mut wanted, if idles { left } else { Some(Duration::ZERO) });
            let mut results = wanted.into_iter();
            for thread in pollers {
                thread.edit().descriptors.iter_mut().zip(&mut results).for_each(|(asked, result)| *asked = result);
                if thread.descriptors.iter().any(|it| it.revents != 0) {
                    self.wake(cx, thread);
                }
            }
        }
        while let Some((_, thread)) = earliest().filter(|&(deadline, _)| deadline <= Instant::now()) {
            self.wake(cx, thread);
        }
        if signal::is_pending(cx) && !self.is_in_trap.get() {
            self.wake(cx, self.main());
        }
    }

    fn report_deadlock(&self, cx: &Cx) {
        let is_stuck = |thread: &Gc<Thread>| matches!(thread.wait, Some(Wait::ForThreads));
        if let Some(fatal) =
            self.fatal.get().filter(|_| !self.ignores_deadlock.get() && self.threads.borrow().iter().all(is_stuck))
        {
            self.main().edit().pending.push_back(cx.new_exception(fatal, "No live threads left. Deadlock?").value());
            self.wake(cx, self.main());
        }
    }

    /// The fiber of the thread whose turn it is. It waits until there is one.
    pub fn next(&self, cx: &Cx) -> Gc<Fiber> {
        loop {
            if cx.interrupter.wants_halt() && !self.has_woken_all.replace(true) {
                self.threads.borrow().iter().for_each(|&thread| self.wake(cx, thread));
            }
            if self.runnable.borrow().is_empty() && !self.awaits_events() {
                self.report_deadlock(cx);
            }
            let idles = self.runnable.borrow().is_empty();
            if idles {
                self.set_ticking(cx, false);
                self.gather_events(cx, true);
            }
            let Some(thread) = self.runnable.borrow_mut().pop_front() else { continue };
            if self.awaits_events() || !self.runnable.borrow().is_empty() {
                self.set_ticking(cx, true);
            }
            return thread.fiber;
        }
    }

    /// In the child of a `fork`, where the timer's thread is gone too.
    pub fn forget_others(&self) {
        std::mem::forget(self.timer.take());
        self.runnable.take();
        self.sleepers.take();
        self.pollers.take();
    }
}

/// Waits for descriptors, a signal, a halt or the end of `time`. It may return early.
fn idle(cx: &Cx, wanted: &mut [libc::pollfd], time: Option<Duration>) {
    if !cx.halting.is_possible {
        signal::poll(wanted, time);
    } else if wanted.is_empty() && !signal::is_receiver(cx) {
        cx.interrupter.sleep(time);
    } else {
        signal::poll_without_bell(wanted, Some(time.map_or(HALT_LATENCY, |time| time.min(HALT_LATENCY))));
    }
}

/// Whether a system call must not block, since something else may need the VM meanwhile: a thread, or the host.
pub fn has_other_threads(cx: &Cx) -> bool {
    cx.halting.is_possible || Scheduler::of(cx).threads.borrow().len() > 1 || super::fiber_scheduler(cx).is_some()
}

pub fn descriptor_closed(cx: &Cx, fd: i32) {
    let scheduler = Scheduler::of(cx);
    let pollers = scheduler.pollers.borrow().clone();
    for thread in pollers {
        if let Some(asked) = thread.edit().descriptors.iter_mut().find(|it| it.fd == fd) {
            asked.revents = libc::POLLNVAL;
            scheduler.wake(cx, thread);
        }
    }
}

/// Lets the other threads that can run have a turn.
pub fn pass(cx: &mut Cx) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    scheduler.gather_events(cx, false);
    if scheduler.runnable.borrow().is_empty() {
        scheduler.set_ticking(cx, scheduler.awaits_events());
    } else {
        scheduler.stand_in_line();
        context::switch(cx, scheduler.next(cx));
    }
    deliver(cx, false)
}

/// Suspends the current thread until it is woken, for whatever reason. It tells whether that was only a signal.
pub fn suspend(cx: &mut Cx, wait: Wait) -> Result<bool> {
    let scheduler = Scheduler::of(cx);
    let thread = scheduler.thread();
    deliver_pending(cx, true)?;
    if cx.interrupter.wants_halt() {
        return Err(cx.halt_as_requested());
    }
    thread.edit().wait = Some(wait);
    if let Wait::Until(deadline) = wait {
        scheduler.sleepers.borrow_mut().insert((deadline, thread.value().bits()), thread);
    }
    if !thread.descriptors.is_empty() {
        scheduler.pollers.borrow_mut().push(thread);
    }
    if signal::is_pending(cx) && !scheduler.is_in_trap.get() {
        scheduler.wake(cx, scheduler.main());
    }
    context::switch(cx, scheduler.next(cx));
    let (is_signal, descriptors) = (signal::is_pending(cx), std::mem::take(&mut thread.edit().descriptors));
    let outcome = deliver(cx, true);
    thread.edit().descriptors = descriptors;
    outcome.map(|()| is_signal)
}

/// `$!` and the backtrace are those of the current fiber.
pub fn unwind_with(cx: &mut Cx, reason: Value) -> Thrown {
    match reason.as_object() {
        Some(exception) => cx.raise(exception),
        None => cx.jump(Destination::Kill, Value::NIL),
    }
}

/// Whether `Thread.handle_interrupt` lets `reason` through now.
fn is_unmasked(cx: &Cx, thread: Gc<Thread>, reason: Value, is_blocking: bool) -> bool {
    let ancestors = &cx.class_of(reason).get().ancestors;
    let timing = thread.masks.iter().rev().find_map(|mask| {
        ancestors.iter().find_map(|class| mask.iter().find(|(key, _)| *key == class.value())?.1.as_symbol())
    });
    match timing.map(|name| cx.symbol_bytes(name)) {
        Some(b"never") => false,
        Some(b"on_blocking") => is_blocking,
        _ => true,
    }
}

pub fn deliver_pending(cx: &mut Cx, is_blocking: bool) -> Result<()> {
    cx.check_halt()?;
    let thread = Scheduler::of(cx).thread();
    let position = thread.pending.iter().position(|&reason| is_unmasked(cx, thread, reason, is_blocking));
    let Some(reason) = position.and_then(|at| thread.edit().pending.remove(at)) else { return Ok(()) };
    thread.edit().is_aborting |= reason.as_object().is_none();
    let reason =
        if reason.as_object().is_some() { exception_to_raise(cx, Args::new(&[reason]))?.value() } else { reason };
    Err(unwind_with(cx, reason))
}

fn deliver(cx: &mut Cx, is_blocking: bool) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    if scheduler.thread() == scheduler.main() {
        signal::run_traps(cx)?;
    }
    deliver_pending(cx, is_blocking)
}

/// The hook that runs at a poll once the timer, a signal or the collector has rung.
pub fn interrupt(cx: &mut Cx) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    let is_in_builtin = cx.walk(|it| Some(matches!(it, Activation::Ruby { code, .. } if code.body.is_hidden())));
    if is_in_builtin == Some(true) && scheduler.deferrals.replace(scheduler.deferrals.get() + 1) < MOST_DEFERRALS {
        cx.interrupter.ring();
        return Ok(());
    }
    scheduler.deferrals.set(0);
    crate::system::weak::finalize_dead(cx);
    pass(cx)
}

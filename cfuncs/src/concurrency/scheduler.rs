//! Chooses the thread to run, waits when there is none, and delivers what threads send to each other.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use lazuli_interp::error::Destination;
use lazuli_interp::profiling::Event;
use lazuli_interp::{Args, Class, Cx, Extension, Gc, Result, Thrown, Trace, Value};

use super::alarm::Alarms;
use super::awaiting::{Awaits, Idle};
use super::fiber::Fiber;
use super::offload::Jobs;
use super::readiness::{self, Readiness};
use super::stacks::Pool;
use super::thread::{Thread, Wait};
use super::timer::Timer;
use super::{context, foreign, signal};
use crate::base::cells::Touched;
use crate::object::exception_to_raise;

/// The turn of a thread with the default priority. Each step of priority doubles or halves it.
const TURN: Duration = Duration::from_millis(25);

/// How long threads that keep handing over to each other may leave events uncollected.
const EVENT_LATENCY: Duration = Duration::from_millis(1);

/// How often the VM looks for what cannot wake it, such as a request to halt while it waits for descriptors.
pub const LOOK_INTERVAL: Duration = Duration::from_millis(4);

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
    #[trace(unsafe_skip)]
    sleepers: RefCell<BTreeMap<(Instant, u64), Gc<Thread>>>,
    pub alarms: Alarms,
    #[trace(unsafe_skip)]
    pub readiness: Readiness,
    #[trace(unsafe_skip)]
    pub jobs: Jobs,
    #[trace(unsafe_skip)]
    pub awaits: Awaits,
    #[trace(unsafe_skip)]
    events_gathered_at: Cell<Option<Instant>>,
    /// Whether the timer is set for the end of the current turn, if not for sooner.
    is_turn_timed: Cell<bool>,
    #[trace(unsafe_skip)]
    timer: RefCell<Option<Timer>>,
    #[trace(unsafe_skip)]
    pub stacks: Pool,
    #[trace(unsafe_skip)]
    pub abandoned: context::Abandoned,
}

impl Extension for Scheduler {
    fn release_memory(&self) {
        self.stacks.clear();
        if let Some(timer) = self.timer.take() {
            timer.ring_early();
        }
    }
}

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
        let Some(wait) = thread.wait.take() else { return };
        if let Wait::Until(deadline) = wait {
            self.sleepers.borrow_mut().remove(&(deadline, thread.value().bits()));
        }
        self.runnable.borrow_mut().push_back(thread);
        if thread != self.thread() && !self.is_turn_timed.get() {
            self.time_turn(cx, self.thread(), Instant::now());
        }
    }

    /// Sends an exception or a kill to a thread.
    pub fn post(&self, cx: &Cx, thread: Gc<Thread>, reason: Value) {
        thread.touched().pending.borrow_mut().push_back(reason);
        self.wake(cx, thread);
    }

    pub(super) fn stand_in_line(&self) {
        self.runnable.borrow_mut().push_back(self.thread());
    }

    /// Sets the timer for a turn that starts `now`: for its end if another thread may want to run by then, and
    /// otherwise for the next deadline.
    fn time_turn(&self, cx: &Cx, thread: Gc<Thread>, now: Instant) {
        self.cancel_timer();
        let is_wanted = !self.runnable.borrow().is_empty() || self.awaits_outside();
        let end = now + TURN * (1 << (thread.priority.get() + 3)) / 8;
        let sleeper = self.first_sleeper().map(|(deadline, _)| deadline.max(end));
        let deadlines = [is_wanted.then_some(end), sleeper, self.alarms.first_deadline()];
        if let Some(deadline) = deadlines.into_iter().flatten().min() {
            self.look_again_at(cx, deadline);
        }
        self.is_turn_timed.set(is_wanted);
    }

    /// Has the running thread interrupted no later than `deadline`.
    pub fn look_again_at(&self, cx: &Cx, deadline: Instant) {
        let mut timer = self.timer.borrow_mut();
        if timer.is_none() {
            *timer = Timer::start(cx.interrupter.clone());
        }
        if let Some(timer) = &*timer {
            timer.ring_by(deadline);
        }
    }

    pub(super) fn cancel_timer(&self) {
        self.is_turn_timed.set(false);
        if let Some(timer) = &*self.timer.borrow() {
            timer.cancel();
        }
    }

    fn first_deadline(&self) -> Option<Instant> {
        self.first_sleeper().map(|(deadline, _)| deadline).into_iter().chain(self.alarms.first_deadline()).min()
    }

    fn awaits_events(&self) -> bool {
        self.first_deadline().is_some() || self.awaits_outside()
    }

    fn awaits_outside(&self) -> bool {
        self.readiness.is_awaited() || self.jobs.is_awaited() || self.awaits.is_awaited()
    }

    fn first_sleeper(&self) -> Option<(Instant, Gc<Thread>)> {
        self.sleepers.borrow().first_key_value().map(|(&(deadline, _), &thread)| (deadline, thread))
    }

    /// Wakes the threads whose descriptor, job, future, time or signal has come. It gives the time.
    fn gather_events(&self, cx: &Cx) -> Instant {
        if self.readiness.is_awaited() {
            self.readiness.collect(|thread| self.wake(cx, thread));
        }
        if self.jobs.is_awaited() {
            self.jobs.collect(|thread| self.wake(cx, thread));
        }
        if self.awaits.is_awaited() {
            self.awaits.collect(|thread| self.wake(cx, thread));
        }
        let now = Instant::now();
        while let Some((_, thread)) = self.first_sleeper().filter(|&(deadline, _)| deadline <= now) {
            self.wake(cx, thread);
        }
        while let Some((thread, arguments)) = self.alarms.take_due(now) {
            self.post(cx, thread, arguments);
        }
        if signal::is_pending(cx) && !self.is_in_trap.get() {
            self.wake(cx, self.main());
        }
        self.events_gathered_at.set(Some(now));
        now
    }

    /// What an executor is to wait for in the VM's place.
    fn awaited_events(&self, cx: &Cx) -> Idle {
        let queue = self.readiness.descriptor().filter(|_| self.readiness.is_awaited());
        let mailbox = self.jobs.descriptor().filter(|_| self.jobs.is_awaited());
        let must_look = signal::is_receiver(cx) || mailbox.is_none() && self.jobs.is_awaited();
        let next_look = must_look.then(|| Instant::now() + LOOK_INTERVAL);
        Idle { until: self.first_deadline().into_iter().chain(next_look).min(), descriptors: [queue, mailbox] }
    }

    /// Gives up or blocks the native thread until there may be an event, or a halt.
    fn idle(&self, cx: &Cx) {
        if self.awaits.suspend(cx, || self.awaited_events(cx)) {
            return;
        }
        let mut time = self.first_deadline().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let is_guest = cx.halting.is_possible;
        if is_guest && !self.awaits_outside() && !signal::is_receiver(cx) {
            return cx.interrupter.sleep(time);
        }
        let bell = if is_guest { None } else { signal::bell() };
        let queue = self.readiness.descriptor().filter(|_| self.readiness.is_awaited());
        let mailbox = self.jobs.descriptor().filter(|_| self.jobs.is_awaited());
        if bell.is_none() || mailbox.is_none() && self.jobs.is_awaited() {
            time = Some(time.map_or(LOOK_INTERVAL, |time| time.min(LOOK_INTERVAL)));
        }
        if let [true, ..] = readiness::block_until_readable([bell, queue, mailbox], time) {
            signal::silence_bell();
        }
    }

    fn report_deadlock(&self, cx: &Cx) {
        let is_stuck = |thread: &Gc<Thread>| matches!(thread.wait.get(), Some(Wait::ForThreads));
        if let Some(fatal) =
            self.fatal.get().filter(|_| !self.ignores_deadlock.get() && self.threads.borrow().iter().all(is_stuck))
        {
            self.post(cx, self.main(), cx.new_exception(fatal, "No live threads left. Deadlock?").value());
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
            // A server that is kept busy finds its next event without the call that blocks.
            if self.runnable.borrow().is_empty() && self.readiness.is_awaited() {
                self.gather_events(cx);
            }
            let now = if self.runnable.borrow().is_empty() {
                self.cancel_timer();
                cx.tell_profiler(Event::Idles);
                self.idle(cx);
                cx.tell_profiler(Event::Wakes);
                self.gather_events(cx)
            } else {
                let now = Instant::now();
                let is_recent = self.events_gathered_at.get().is_some_and(|then| now <= then + EVENT_LATENCY);
                if is_recent { now } else { self.gather_events(cx) }
            };
            let Some(thread) = self.runnable.borrow_mut().pop_front() else { continue };
            self.time_turn(cx, thread, now);
            return thread.fiber.get();
        }
    }

    /// In the child of a `fork`, where the other native threads are gone too.
    pub fn forget_others(&self) {
        std::mem::forget(self.timer.take());
        self.runnable.take();
        self.sleepers.take();
        self.is_turn_timed.set(false);
        self.alarms.forget_all();
        self.readiness.forget_all();
        self.jobs.forget_all();
    }
}

/// To be called before a descriptor is closed or replaced. The threads that wait for it wake up.
pub fn forget_descriptor(cx: &Cx, fd: i32) {
    let scheduler = Scheduler::of(cx);
    scheduler.readiness.remove(fd, |thread| scheduler.wake(cx, thread));
}

/// Whether the VM itself waits on this descriptor, which a script therefore must not get.
pub fn is_reserved_descriptor(cx: &Cx, fd: i32) -> bool {
    let scheduler = Scheduler::of(cx);
    [scheduler.readiness.descriptor(), scheduler.jobs.descriptor()].contains(&Some(fd)) || signal::is_bell(fd)
}

/// Lets the other threads that can run have a turn.
pub fn pass(cx: &mut Cx) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    let now = scheduler.gather_events(cx);
    if scheduler.runnable.borrow().is_empty() {
        scheduler.time_turn(cx, scheduler.thread(), now);
    } else {
        scheduler.stand_in_line();
        context::switch(cx, scheduler.next(cx));
    }
    deliver(cx, false)
}

/// Lets other threads run until this one is woken, for whatever reason. `deliver` has to follow.
pub fn park(cx: &mut Cx, wait: Wait) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    let thread = scheduler.thread();
    deliver_pending(cx, true)?;
    if cx.interrupter.wants_halt() {
        return Err(cx.halt_as_requested());
    }
    thread.wait.set(Some(wait));
    if let Wait::Until(deadline) = wait {
        scheduler.sleepers.borrow_mut().insert((deadline, thread.value().bits()), thread);
    }
    if signal::is_pending(cx) && !scheduler.is_in_trap.get() {
        scheduler.wake(cx, scheduler.main());
    }
    context::switch(cx, scheduler.next(cx));
    Ok(())
}

/// Parks the current thread, and then runs its traps and interrupts. It tells whether there was a signal.
pub fn suspend(cx: &mut Cx, wait: Wait) -> Result<bool> {
    park(cx, wait)?;
    let is_signal = signal::is_pending(cx);
    deliver(cx, true).map(|()| is_signal)
}

/// `$!` and the backtrace are those of the current fiber.
pub fn unwind_with(cx: &mut Cx, reason: Value) -> Thrown {
    match reason.as_object() {
        Some(exception) => cx.raise(exception),
        None => cx.jump(Destination::Kill, Value::NIL),
    }
}

/// The class of what a thread has pending: an exception, a kill, or an Array with the arguments for `raise`.
pub fn class_of_interrupt(cx: &Cx, reason: Value) -> Class {
    let first = reason.as_array().map_or(reason, |arguments| arguments.at(0));
    first.downcast().unwrap_or_else(|| cx.class_of(first))
}

/// Whether `Thread.handle_interrupt` lets `reason` through now.
fn is_unmasked(cx: &Cx, thread: Gc<Thread>, reason: Value, is_blocking: bool) -> bool {
    let ancestors = &class_of_interrupt(cx, reason).get().ancestors;
    let masks = thread.masks.borrow();
    let timing = masks.iter().rev().find_map(|mask| {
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
    let position = thread.pending.borrow().iter().position(|&reason| is_unmasked(cx, thread, reason, is_blocking));
    let Some(reason) = position.and_then(|at| thread.pending.borrow_mut().remove(at)) else { return Ok(()) };
    thread.is_aborting.set(thread.is_aborting.get() || reason.is_fixnum());
    let reason = match reason.as_array() {
        Some(arguments) => exception_to_raise(cx, Args::new(&[arguments.at(0), arguments.at(1)]))?.value(),
        None if reason.is_fixnum() => reason,
        None => exception_to_raise(cx, Args::new(&[reason]))?.value(),
    };
    Err(unwind_with(cx, reason))
}

pub fn deliver(cx: &mut Cx, is_blocking: bool) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    if scheduler.thread() == scheduler.main() {
        signal::run_traps(cx)?;
    }
    deliver_pending(cx, is_blocking)
}

/// The hook that runs at a poll once the timer, a signal or the collector has rung.
pub fn interrupt(cx: &mut Cx) -> Result<()> {
    crate::object::weak::finalize_dead(cx);
    let scheduler = Scheduler::of(cx);
    if let Some(retry) = foreign::postponed_switch(cx) {
        scheduler.gather_events(cx);
        scheduler.cancel_timer();
        scheduler.look_again_at(cx, retry);
        return deliver(cx, false);
    }
    pass(cx)
}

//! Thread: starting, ending, joining and interrupting.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lazuli_interp::profiling::Event;
use lazuli_interp::tracing::EventKind;
use lazuli_interp::{Allocator, Args, Array, Block, Class, Core, Cx, Gc, Hash, Native, Result, Trace, Value, raise};

use super::fiber::{self, Fiber, Stage};
use super::mutex::{self, Mutex};
use super::scheduler::{self, Scheduler};
use super::stacks::THREAD_BYTES;
use super::waiting::Waiters;
use super::{context, signal};
use crate::base::cells::Touched;

/// What `pending` holds for a kill. It is an Integer to `handle_interrupt`, as in CRuby.
pub(super) const KILL: Value = Value::fixnum(0);

#[derive(Clone, Copy)]
pub enum Wait {
    Until(Instant),
    Forever,
    /// Only another thread can end it, so it counts towards a deadlock.
    ForThreads,
}

impl Wait {
    pub fn at_most(time: Option<Duration>, otherwise: Wait) -> Wait {
        time.map_or(otherwise, |time| Wait::Until(Instant::now() + time))
    }

    pub fn time_left(self) -> Option<Duration> {
        if let Wait::Until(deadline) = self { Some(deadline.saturating_duration_since(Instant::now())) } else { None }
    }

    pub fn is_over(self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }
}

#[derive(Trace)]
pub struct Thread {
    pub root: Cell<Gc<Fiber>>,
    /// The one that runs when the thread has its turn.
    pub fiber: Cell<Gc<Fiber>>,
    #[trace(unsafe_skip)]
    pub wait: Cell<Option<Wait>>,
    /// From -3 to 3.
    pub priority: Cell<i32>,
    /// Exceptions and kills from other threads.
    pub pending: RefCell<VecDeque<Value>>,
    /// The arguments of the running `handle_interrupt` calls.
    pub masks: RefCell<Vec<Hash>>,
    pub is_aborting: Cell<bool>,
    pub mutexes: RefCell<Vec<Gc<Mutex>>>,
    pub fiber_scheduler: Cell<Value>,
    joiners: Waiters,
    pub result: Cell<Value>,
    pub exception: Cell<Value>,
}

impl Native for Thread {}

impl Thread {
    pub fn allocate(cx: &Cx, class: Class) -> Gc<Thread> {
        let root = Fiber::allocate(cx, cx.core(Core::Fiber));
        let thread = Thread {
            root: Cell::new(root),
            fiber: Cell::new(root),
            wait: Cell::new(None),
            priority: Cell::new(Scheduler::of(cx).fiber.get().map_or(0, |it| it.thread().priority.get())),
            pending: RefCell::new(VecDeque::new()),
            masks: RefCell::new(
                Scheduler::of(cx).fiber.get().map_or(Vec::new(), |it| it.thread().masks.borrow().clone()),
            ),
            is_aborting: Cell::new(false),
            mutexes: RefCell::new(Vec::new()),
            fiber_scheduler: Cell::new(Value::NIL),
            joiners: Waiters::new(cx),
            result: Cell::new(Value::NIL),
            exception: Cell::new(Value::NIL),
        };
        let thread = cx.new_native(class, thread);
        root.touched().thread.set(Some(thread));
        thread
    }

    pub fn is_alive(&self) -> bool {
        self.root.get().stage.get() == Stage::Started
    }
}

pub(super) fn start(cx: &mut Cx, thread: Gc<Thread>, args: Args, body: Block) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    cx.call_original(thread.value(), "inherit", &[scheduler.thread().value()])?;
    if thread.root.get().stage.get() != Stage::Created {
        raise!(cx, ThreadError, "already initialized thread");
    }
    context::prepare(cx, thread.root.get(), THREAD_BYTES, run)?;
    thread.root.get().touched().body.set(Some(cx.to_proc(body)));
    thread.root.get().stage.set(Stage::Started);
    fiber::set_arguments(cx, thread.root.get(), args);
    thread.wait.set(Some(Wait::Forever));
    scheduler.threads.borrow_mut().push(thread);
    scheduler.wake(cx, thread);
    Ok(())
}

fn close_fiber_scheduler(cx: &mut Cx, thread: Gc<Thread>) -> Result<()> {
    thread
        .fiber_scheduler
        .get()
        .non_nil()
        .map_or(Ok(()), |_| cx.call_original(thread.value(), "close_scheduler", &[]).map(drop))
}

fn run(cx: &mut Cx) -> Gc<Fiber> {
    let scheduler = Scheduler::of(cx);
    let thread = scheduler.thread();
    let report = |cx: &mut Cx, kind| cx.fire_with(kind, |event| event.this = thread.value());
    let work = |cx: &mut Cx| {
        scheduler::deliver_pending(cx, false)?;
        report(cx, EventKind::ThreadBegin)?;
        let result = fiber::call_body(cx, thread.root.get())?;
        report(cx, EventKind::ThreadEnd).map(|()| result)
    };
    let outcome = cx.ensure(work, |cx| close_fiber_scheduler(cx, thread));
    if thread == scheduler.main() {
        super::end_process(cx, outcome);
    }
    match outcome.map_err(|thrown| cx.take_thrown(thrown)) {
        Ok(result) => thread.touched().result.set(result),
        Err(reason) if cx.is_a(reason, Core::SystemExit) => {
            thread.touched().exception.set(reason);
            Scheduler::of(cx).post(cx, scheduler.main(), reason);
        }
        Err(reason) if !cx.is_a(reason, Core::Exception) || cx.halted().is_some() => {}
        Err(exception) => {
            thread.touched().exception.set(exception);
            match cx.call_original(thread.value(), "failed", &[exception]).map_err(|thrown| cx.take_thrown(thrown)) {
                Ok(aborts) if aborts.is_truthy() => Scheduler::of(cx).post(cx, scheduler.main(), exception),
                _ => {}
            }
        }
    }
    bury(cx, thread);
    scheduler.next(cx)
}

fn bury(cx: &mut Cx, thread: Gc<Thread>) {
    thread.root.get().stage.set(Stage::Dead);
    let held = cx.array_from(thread.mutexes.borrow().iter().copied());
    let released = held.iter().filter_map(Value::downcast).try_for_each(|it| mutex::release(cx, it));
    _ = released.and_then(|()| thread.joiners.wake_all(cx)).map_err(|thrown| cx.take_thrown(thrown));
    let mut threads = Scheduler::of(cx).threads.borrow_mut();
    // The youngest tend to end first.
    if let Some(at) = threads.iter().rposition(|&it| it == thread) {
        threads.remove(at);
    }
}

pub(super) fn others(cx: &Cx) -> Array {
    let scheduler = Scheduler::of(cx);
    cx.array_from(scheduler.threads.borrow().iter().copied().filter(|&it| it != scheduler.thread()))
}

/// At exit: kills them, and lets their `ensure` clauses run.
pub fn end_other_threads(cx: &mut Cx) {
    _ = close_fiber_scheduler(cx, Scheduler::of(cx).thread()).map_err(|thrown| cx.take_thrown(thrown));
    let threads = || others(cx).iter().filter_map(Value::downcast::<Thread>);
    threads().for_each(|thread| Scheduler::of(cx).post(cx, thread, KILL));
    for thread in threads() {
        while thread.is_alive() {
            if let Err(thrown) = thread.joiners.wait(cx, thread.value(), Wait::ForThreads) {
                cx.take_thrown(thrown);
                return;
            }
        }
    }
}

/// In the child, where only the thread that forked goes on.
pub fn after_fork(cx: &mut Cx) {
    let scheduler = Scheduler::of(cx);
    cx.tell_profiler(Event::Forked);
    scheduler.forget_others();
    signal::after_fork();
    scheduler.main.set(Some(scheduler.thread()));
    scheduler.thread().touched().fiber_scheduler.set(Value::NIL);
    fiber::become_root(scheduler.fiber());
    let gone = others(cx);
    for thread in gone.iter().filter_map(Value::downcast::<Thread>) {
        thread.wait.set(None);
        thread.root.get().stage.set(Stage::Dead);
    }
    gone.iter().filter_map(Value::downcast).for_each(|thread| bury(cx, thread));
}

pub(super) fn join(cx: &mut Cx, thread: Gc<Thread>, wait: Wait) -> Result<bool> {
    let scheduler = Scheduler::of(cx);
    if thread == scheduler.thread() || thread == scheduler.main() {
        let which = if thread == scheduler.thread() { "current" } else { "main" };
        raise!(cx, ThreadError, "Target thread must not be {which} thread");
    }
    while thread.is_alive() {
        thread.joiners.wait(cx, thread.value(), wait)?;
        if thread.is_alive() && wait.is_over() {
            return Ok(false);
        }
    }
    thread.exception.get().non_nil().map_or(Ok(true), |exception| Err(cx.rethrow(exception)))
}

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::Thread, Allocator::None);
    cx.define_builtins(super::thread_methods::Threads::METHODS);
    let (scheduler, main) = (Scheduler::of(cx), Thread::allocate(cx, cx.core(Core::Thread)));
    main.root.get().stage.set(Stage::Started);
    scheduler.fiber.set(Some(main.root.get()));
    scheduler.hub.set(Some(main.root.get()));
    scheduler.main.set(Some(main));
    scheduler.threads.borrow_mut().push(main);
    let fatal = cx.new_class(Some(cx.core(Core::Exception)));
    fatal.set_name(Some("fatal"), true);
    scheduler.fatal.set(Some(fatal));
    let group = cx.new_object(cx.define_class("ThreadGroup", Core::Object));
    cx.name_builtin("ThreadGroup::Default", group.value());
}

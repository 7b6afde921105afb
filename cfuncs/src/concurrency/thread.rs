//! Thread: starting, ending, joining and interrupting.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lazuli_interp::tracing::EventKind;
use lazuli_interp::{
    Allocator, Args, Array, Block, Class, Core, Cx, Gc, Hash, Native, Result, Sym, Trace, Value, methods, raise, sym,
};

use super::fiber::{self, Fiber, Stage};
use super::mutex::{self, Mutex};
use super::scheduler::{self, Scheduler};
use super::stacks::THREAD_BYTES;
use super::waiting::{self, Waiters};
use super::{context, signal};
use crate::object::location;
use crate::system::calls::Int;

/// What `pending` holds for a kill. It is an Integer to `handle_interrupt`, as in CRuby.
const KILL: Value = Value::fixnum(0);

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
    pub root: Gc<Fiber>,
    /// The one that runs when the thread has its turn.
    pub fiber: Gc<Fiber>,
    #[trace(unsafe_skip)]
    pub wait: Option<Wait>,
    /// From -3 to 3.
    pub priority: i32,
    /// Exceptions and kills from other threads.
    pub pending: VecDeque<Value>,
    /// The arguments of the running `handle_interrupt` calls.
    pub masks: Vec<Hash>,
    pub is_aborting: bool,
    pub mutexes: Vec<Gc<Mutex>>,
    pub fiber_scheduler: Value,
    joiners: Waiters,
    result: Value,
    exception: Value,
}

impl Native for Thread {}

impl Thread {
    fn allocate(cx: &Cx, class: Class) -> Gc<Thread> {
        let root = Fiber::allocate(cx, cx.core(Core::Fiber));
        let thread = Thread {
            root,
            fiber: root,
            wait: None,
            priority: Scheduler::of(cx).fiber.get().map_or(0, |it| it.thread().priority),
            pending: VecDeque::new(),
            masks: Scheduler::of(cx).fiber.get().map_or(Vec::new(), |it| it.thread().masks.clone()),
            is_aborting: false,
            mutexes: Vec::new(),
            fiber_scheduler: Value::NIL,
            joiners: Waiters::new(cx),
            result: Value::NIL,
            exception: Value::NIL,
        };
        let thread = cx.new_native(class, thread);
        root.edit().thread = Some(thread);
        thread
    }

    pub fn is_alive(&self) -> bool {
        self.root.stage == Stage::Started
    }
}

fn start(cx: &mut Cx, thread: Gc<Thread>, args: Args, body: Block) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    cx.call_original(thread.value(), "inherit", &[scheduler.thread().value()])?;
    if thread.root.stage != Stage::Created {
        raise!(cx, ThreadError, "already initialized thread");
    }
    context::prepare(cx, thread.root, THREAD_BYTES, run)?;
    (thread.root.edit().body, thread.root.edit().stage) = (Some(cx.to_proc(body)), Stage::Started);
    fiber::set_arguments(cx, thread.root, args);
    thread.edit().wait = Some(Wait::Forever);
    scheduler.threads.borrow_mut().push(thread);
    scheduler.wake(cx, thread);
    Ok(())
}

fn close_fiber_scheduler(cx: &mut Cx, thread: Gc<Thread>) -> Result<()> {
    thread
        .fiber_scheduler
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
        let result = fiber::call_body(cx, thread.root)?;
        report(cx, EventKind::ThreadEnd).map(|()| result)
    };
    let outcome = cx.ensure(work, |cx| close_fiber_scheduler(cx, thread));
    if thread == scheduler.main() {
        crate::system::finish(cx, outcome).exit();
    }
    match outcome.map_err(|thrown| cx.take_thrown(thrown)) {
        Ok(result) => thread.edit().result = result,
        Err(reason) if cx.is_a(reason, Core::SystemExit) => {
            thread.edit().exception = reason;
            Scheduler::of(cx).post(cx, scheduler.main(), reason);
        }
        Err(reason) if !cx.is_a(reason, Core::Exception) || cx.halted().is_some() => {}
        Err(exception) => {
            thread.edit().exception = exception;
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
    thread.root.edit().stage = Stage::Dead;
    let released = thread.mutexes.clone().into_iter().try_for_each(|it| mutex::release(cx, it));
    _ = released.and_then(|()| thread.joiners.wake_all(cx)).map_err(|thrown| cx.take_thrown(thrown));
    let mut threads = Scheduler::of(cx).threads.borrow_mut();
    // The youngest tend to end first.
    if let Some(at) = threads.iter().rposition(|&it| it == thread) {
        threads.remove(at);
    }
}

fn others(cx: &Cx) -> Array {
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
    scheduler.forget_others();
    signal::after_fork();
    scheduler.main.set(Some(scheduler.thread()));
    scheduler.thread().edit().fiber_scheduler = Value::NIL;
    fiber::become_root(scheduler.fiber());
    let gone = others(cx);
    for thread in gone.iter().filter_map(Value::downcast::<Thread>) {
        (thread.edit().wait, thread.root.edit().stage) = (None, Stage::Dead);
    }
    gone.iter().filter_map(Value::downcast).for_each(|thread| bury(cx, thread));
}

fn join(cx: &mut Cx, thread: Gc<Thread>, wait: Wait) -> Result<bool> {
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
    thread.exception.non_nil().map_or(Ok(true), |exception| Err(cx.rethrow(exception)))
}

type This = Gc<Thread>;

#[methods("Thread")]
impl Threads {
    #[method(singleton)]
    fn new(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<This> {
        let thread = Thread::allocate(cx, this);
        cx.send(thread.value(), sym::INITIALIZE, args, block)?;
        if thread.root.stage == Stage::Created {
            raise!(cx, ThreadError, "uninitialized thread - check '{}#initialize'", cx.class_name(this));
        }
        Ok(thread)
    }

    #[method("start", "fork", singleton)]
    fn start(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<This> {
        let Some(block) = block else { raise!(cx, ArgumentError, "tried to create Proc object without a block") };
        let thread = Thread::allocate(cx, this);
        start(cx, thread, args, block).map(|()| thread)
    }

    #[method(private)]
    fn initialize(cx: &mut Cx, this: This, args: Args, block: Option<Block>) -> Result<This> {
        let Some(block) = block else { raise!(cx, ThreadError, "must be called with a block") };
        start(cx, this, args, block).map(|()| this)
    }

    #[method(singleton)]
    fn current(cx: &Cx, _: Value) -> This {
        Scheduler::of(cx).thread()
    }

    #[method(singleton)]
    fn main(cx: &Cx, _: Value) -> This {
        Scheduler::of(cx).main()
    }

    #[method(singleton)]
    fn list(cx: &Cx, _: Value) -> Vec<This> {
        Scheduler::of(cx).threads.borrow().clone()
    }

    #[method(singleton)]
    fn pass(cx: &mut Cx, _: Value) -> Result<()> {
        scheduler::pass(cx)
    }

    #[method(singleton)]
    fn stop(cx: &mut Cx, _: Value) -> Result<()> {
        if others(cx).is_empty() {
            raise!(cx, ThreadError, "stopping only thread\n\tnote: use sleep to stop forever");
        }
        waiting::sleep(cx, Wait::ForThreads)
    }

    #[method(singleton)]
    fn ignore_deadlock(cx: &Cx, _: Value) -> bool {
        Scheduler::of(cx).ignores_deadlock.get()
    }

    #[method("ignore_deadlock=", singleton)]
    fn set_ignore_deadlock(cx: &Cx, _: Value, ignores: bool) -> bool {
        Scheduler::of(cx).ignores_deadlock.set(ignores);
        ignores
    }

    /// Adds a mask for `handle_interrupt`, or takes the last one off, and delivers what that lets through.
    #[method(singleton, primitive)]
    fn mask(cx: &mut Cx, _: Value, mask: Value) -> Result<()> {
        let masks = &mut Scheduler::of(cx).thread().edit().masks;
        match mask.as_hash() {
            Some(mask) => masks.push(mask),
            None => _ = masks.pop(),
        }
        scheduler::deliver_pending(cx, false)
    }

    #[method(primitive)]
    fn pending_classes(cx: &Cx, this: This) -> Vec<Class> {
        this.pending.iter().map(|&reason| scheduler::class_of_interrupt(cx, reason)).collect()
    }

    #[method]
    fn join(cx: &mut Cx, this: This, limit: Option<Value>) -> Result<Option<This>> {
        let is_convertible = |it: Value| it.is_cell() && it.as_str().is_none() && !cx.is_a(it, Core::Numeric);
        let limit = match limit {
            Some(given) if is_convertible(given) => {
                Some(cx.convert(given, "Float", "to_f", |it| it.as_float().map(|_| it))?)
            }
            _ => limit,
        };
        let wait = waiting::limit(cx, limit)?;
        Ok(join(cx, this, wait)?.then_some(this))
    }

    #[method]
    fn value(cx: &mut Cx, this: This) -> Result<Value> {
        join(cx, this, Wait::ForThreads).map(|_| this.result)
    }

    #[method("kill", singleton)]
    fn kill_given(cx: &mut Cx, _: Value, thread: This) -> Result<This> {
        Threads::kill(cx, thread)
    }

    #[method("kill", "terminate", "exit")]
    fn kill(cx: &mut Cx, this: This) -> Result<This> {
        if this == Scheduler::of(cx).main() {
            let exit = cx.new_exception(Core::SystemExit, "exit").value();
            cx.init_ivar(exit, cx.intern("status"), Value::fixnum(0));
            Scheduler::of(cx).post(cx, this, exit);
        } else if this.is_alive() && !this.is_aborting && !this.pending.contains(&KILL) {
            Scheduler::of(cx).post(cx, this, KILL);
        }
        scheduler::deliver_pending(cx, false).map(|()| this)
    }

    #[method]
    fn raise(cx: &mut Cx, this: This, args: Args) -> Result<()> {
        if !this.is_alive() {
            return Ok(());
        }
        let is_current = this == Scheduler::of(cx).thread();
        let fresh = |cx: &Cx| cx.new_exception(Core::RuntimeError, "").value();
        let exception = if args.is_empty() { fresh(cx) } else { fiber::exception_to_send(cx, args)? };
        Scheduler::of(cx).post(cx, this, exception);
        if is_current { scheduler::deliver_pending(cx, false) } else { scheduler::pass(cx) }
    }

    #[method]
    fn wakeup(cx: &mut Cx, this: This) -> Result<This> {
        if !this.is_alive() {
            raise!(cx, ThreadError, "killed thread");
        }
        Scheduler::of(cx).wake(cx, this);
        Ok(this)
    }

    #[method]
    fn priority(_: &Cx, this: This) -> i32 {
        this.priority
    }

    #[method("priority=")]
    fn set_priority(_: &Cx, this: This, priority: Int) -> i32 {
        this.edit().priority = priority.0.clamp(-3, 3);
        this.priority
    }

    #[method("alive?")]
    fn is_alive(_: &Cx, this: This) -> bool {
        this.is_alive()
    }

    #[method("stop?")]
    fn is_stopped(_: &Cx, this: This) -> bool {
        !this.is_alive() || this.wait.is_some()
    }

    #[method]
    fn status(cx: &Cx, this: This) -> Value {
        match Threads::state(cx, this) {
            "dead" => this.exception.non_nil().map_or(Value::FALSE, |_| Value::NIL),
            state => cx.string(state.trim_end_matches("_forever")).value(),
        }
    }

    #[method(primitive)]
    fn state(_: &Cx, this: This) -> &'static str {
        match this.wait {
            _ if !this.is_alive() => "dead",
            Some(Wait::Until(_)) => "sleep",
            Some(_) => "sleep_forever",
            None if this.is_aborting || this.pending.contains(&KILL) => "aborting",
            None => "run",
        }
    }

    #[method("[]")]
    fn local(cx: &mut Cx, this: This, name: Sym) -> Option<Value> {
        this.fiber.locals?.get_immediate(cx, name.value())
    }

    #[method("[]=")]
    fn set_local(cx: &mut Cx, this: This, name: Sym, value: Value) -> Result<Value> {
        if this.value().is_frozen() {
            return Err(cx.error_with(
                Core::FrozenError,
                "can't modify frozen thread locals",
                &[("receiver", this.value())],
            ));
        }
        let locals = Threads::locals(cx, this);
        if value.is_nil() {
            locals.remove(cx, name.value()).map(drop)
        } else {
            locals.insert(cx, name.value(), value)
        }?;
        Ok(value)
    }

    #[method(primitive)]
    fn locals(cx: &Cx, this: This) -> Hash {
        *this.fiber.edit().locals.get_or_insert_with(|| cx.hash())
    }

    #[method(primitive)]
    fn root(_: &Cx, this: This) -> Gc<Fiber> {
        this.root
    }

    #[method(primitive)]
    fn scheduler(_: &Cx, this: This) -> Value {
        this.fiber_scheduler
    }

    #[method(primitive)]
    fn set_scheduler(_: &Cx, this: This, scheduler: Value) -> Value {
        this.edit().fiber_scheduler = scheduler;
        scheduler
    }

    #[method]
    fn backtrace(cx: &mut Cx, this: This, start: Option<Value>, length: Option<Value>) -> Result<Option<Array>> {
        Ok(fiber::chosen_frames(cx, this.fiber, start, length)?.map(|frames| location::strings(cx, &frames)))
    }

    #[method]
    fn backtrace_locations(
        cx: &mut Cx,
        this: This,
        start: Option<Value>,
        length: Option<Value>,
    ) -> Result<Option<Array>> {
        Ok(fiber::chosen_frames(cx, this.fiber, start, length)?.map(|frames| location::objects(cx, &frames)))
    }
}

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::Thread, Allocator::None);
    cx.define_builtins(Threads::METHODS);
    let (scheduler, main) = (Scheduler::of(cx), Thread::allocate(cx, cx.core(Core::Thread)));
    main.root.edit().stage = Stage::Started;
    scheduler.fiber.set(Some(main.root));
    scheduler.hub.set(Some(main.root));
    scheduler.main.set(Some(main));
    scheduler.threads.borrow_mut().push(main);
    let fatal = cx.new_class(Some(cx.core(Core::Exception)));
    (fatal.edit().name, fatal.edit().has_permanent_name) = (Some("fatal".into()), true);
    scheduler.fatal.set(Some(fatal));
    let group = cx.new_object(cx.define_class("ThreadGroup", Core::Object));
    cx.name_builtin("ThreadGroup::Default", group.value());
}

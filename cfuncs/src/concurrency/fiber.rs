//! Fiber: who may resume whom, and what is passed along.

use std::cell::Cell;

use lazuli_interp::error::{Destination, Jump, field};
use lazuli_interp::frame::Specials;
use lazuli_interp::tracing::EventKind;
use lazuli_interp::{
    Allocator, Args, Array, Block, Class, Core, Cx, Gc, Hash, Native, Proc, Result, Trace, Value, methods, raise,
};

use super::context::{self, Context};
use super::scheduler::Scheduler;
use super::stacks::FIBER_BYTES;
use super::thread::Thread;
use crate::base::cells::Touched;
use crate::object::{exception_to_raise, location};

#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub enum Stage {
    Created,
    Started,
    Dead,
}

/// What a fiber finds when it is switched to.
#[derive(Clone, Copy, Trace)]
enum Message {
    Value(Value),
    /// To be raised there, with that fiber's backtrace.
    Raise(Value),
    /// What ended another fiber, and goes on unwinding.
    Unwind(Value),
}

#[derive(Trace)]
pub struct Fiber {
    pub context: Gc<Context>,
    /// Missing until it is initialized.
    pub thread: Cell<Option<Gc<Thread>>>,
    pub stage: Cell<Stage>,
    pub body: Cell<Option<Proc>>,
    /// For the body, and whether the last is keywords.
    arguments: Cell<Option<(Array, bool)>>,
    message: Cell<Message>,
    /// Its `$!`, while it is suspended.
    pub error: Cell<Value>,
    /// The specials of the scope that its block was written in, and the `$~` and `$_` that are not in them now.
    home: Cell<Option<Gc<Specials>>>,
    swapped_out: Cell<(Value, Value)>,
    resumer: Cell<Option<Gc<Fiber>>>,
    pub resuming: Cell<Option<Gc<Fiber>>>,
    is_yielding: Cell<bool>,
    is_killed: Cell<bool>,
    pub is_blocking: Cell<bool>,
    /// How many functions of the host are running on it.
    pub host_calls: Cell<u32>,
    /// It is in a list of waiters; and the fiber scheduler to tell when it leaves, with what it waits for.
    pub is_queued: Cell<bool>,
    pub blocked_on: Cell<Option<(Value, Value)>>,
    /// Hashes, made on first use.
    pub locals: Cell<Option<Hash>>,
    pub storage: Cell<Option<Hash>>,
}

impl Native for Fiber {}

impl Fiber {
    pub fn allocate(cx: &Cx, class: Class) -> Gc<Fiber> {
        let fiber = Fiber {
            context: cx.new_internal(Context::new(cx)),
            thread: Cell::new(None),
            stage: Cell::new(Stage::Created),
            body: Cell::new(None),
            arguments: Cell::new(None),
            message: Cell::new(Message::Value(Value::NIL)),
            error: Cell::new(Value::NIL),
            home: Cell::new(None),
            swapped_out: Cell::new(Default::default()),
            resumer: Cell::new(None),
            resuming: Cell::new(None),
            is_yielding: Cell::new(false),
            is_killed: Cell::new(false),
            is_blocking: Cell::new(true),
            host_calls: Cell::new(0),
            is_queued: Cell::new(false),
            blocked_on: Cell::new(None),
            locals: Cell::new(None),
            storage: Cell::new(Scheduler::of(cx).fiber.get().and_then(|it| it.storage.get()).map(|it| it.copy(cx))),
        };
        cx.new_native(class, fiber)
    }

    pub fn thread(&self) -> Gc<Thread> {
        self.thread.get().expect("a fiber that runs has a thread")
    }

    /// Whether a function of the host is running on it, or on a fiber that waits for it to yield.
    pub fn is_under_host_call(&self) -> bool {
        let mut resumers = std::iter::successors(self.resumer.get(), |it| it.resumer.get());
        self.host_calls.get() > 0 || resumers.any(|it| it.host_calls.get() > 0)
    }
}

pub fn set_arguments(cx: &Cx, fiber: Gc<Fiber>, args: Args) {
    fiber.touched().arguments.set(Some((cx.array(&args), args.keywords().is_some())));
    let scope = fiber.body.get().and_then(|body| Block::from(body).callee().parent);
    fiber.touched().home.set(scope.map(|frame| frame.home().specials(cx)));
}

/// A fiber's block has its own `$~` and `$_`, which stand in for those of its scope while it runs.
pub fn swap_specials(fiber: Gc<Fiber>) {
    if let Some(home) = fiber.home.get() {
        let (last_match, last_line) = fiber.touched().swapped_out.replace((home.last_match(), home.last_line()));
        home.set_last_match(last_match);
        home.set_last_line(last_line);
    }
}

pub fn call_body(cx: &mut Cx, fiber: Gc<Fiber>) -> Result<Value> {
    let (Some(body), Some((values, has_keywords))) = (fiber.body.get(), fiber.arguments.take()) else {
        return Ok(Value::NIL);
    };
    let copied: smallvec::SmallVec<[Value; 4]> = values.iter().collect();
    cx.fiber_specials = body.callee.parent.map(|frame| (frame.home(), cx.new_internal(Specials::default())));
    let result =
        cx.call_block(body.into(), if has_keywords { Args::with_keywords(&copied) } else { Args::new(&copied) }, None);
    std::hint::black_box(values);
    cx.fiber_specials = None;
    result
}

fn run(cx: &mut Cx) -> Gc<Fiber> {
    let fiber = Scheduler::of(cx).fiber();
    let outcome = cx.fire(EventKind::FiberSwitch, Value::NIL).and_then(|()| call_body(cx, fiber));
    if fiber == fiber.thread().root.get() {
        super::end_process(cx, outcome);
    }
    let message = match outcome.map_err(|thrown| cx.take_thrown(thrown)) {
        Ok(result) => Message::Value(result),
        Err(reason) if fiber.is_killed.get() && reason.downcast::<Jump>().is_some() => Message::Value(Value::NIL),
        Err(reason) => Message::Unwind(reason),
    };
    fiber.stage.set(Stage::Dead);
    // One that was only transferred to goes back to the end of the thread's chain of resumers.
    let last_resumed = || std::iter::successors(Some(fiber.thread().root.get()), |it| it.resuming.get()).last();
    let next = fiber.resumer.take().or_else(last_resumed).unwrap_or(fiber.thread().root.get());
    next.touched().message.set(message);
    next.resuming.set(None);
    next
}

/// In the child of a `fork`: the fiber that forked is all that is left of its thread, and the process ends with it.
pub fn become_root(fiber: Gc<Fiber>) {
    fiber.thread().touched().root.set(fiber);
    fiber.resumer.set(None);
}

fn packed(cx: &Cx, args: Args) -> Message {
    Message::Value(if args.len() > 1 { cx.array(&args).value() } else { args.first().copied().unwrap_or_default() })
}

#[inline(always)]
fn pass_control(cx: &mut Cx, target: Gc<Fiber>, message: Message) -> Result<Value> {
    let current = Scheduler::of(cx).fiber();
    target.touched().message.set(message);
    context::switch(cx, target);
    match current.message.replace(Message::Value(Value::NIL)) {
        Message::Value(_) | Message::Raise(_)
            if current.is_killed.get() && current.resuming.get().is_none() && !current.is_dying() =>
        {
            Err(die(cx, current))
        }
        Message::Value(value) => cx.fire(EventKind::FiberSwitch, Value::NIL).map(|()| value),
        Message::Raise(exception) => Err(super::scheduler::unwind_with(cx, exception)),
        Message::Unwind(reason) => Err(cx.rethrow(reason)),
    }
}

impl Fiber {
    /// Its `ensure` clauses are running after a kill.
    fn is_dying(&self) -> bool {
        self.body.get().is_none()
    }
}

fn die(cx: &mut Cx, fiber: Gc<Fiber>) -> lazuli_interp::Thrown {
    fiber.body.set(None);
    cx.jump(Destination::Kill, Value::NIL)
}

fn check_thread(cx: &mut Cx, fiber: Gc<Fiber>) -> Result<()> {
    match fiber.thread.get() {
        None => raise!(cx, FiberError, "uninitialized Fiber"),
        Some(thread) if thread != Scheduler::of(cx).thread() => raise!(cx, FiberError, "fiber called across threads"),
        Some(_) => Ok(()),
    }
}

fn start_if_new(cx: &mut Cx, fiber: Gc<Fiber>, args: Args) -> Result<()> {
    if fiber.stage.get() == Stage::Created {
        context::prepare(cx, fiber, FIBER_BYTES, run)?;
        set_arguments(cx, fiber, args);
        fiber.stage.set(Stage::Started);
    }
    Ok(())
}

#[inline(always)]
fn resume(cx: &mut Cx, fiber: Gc<Fiber>, args: Args, message: Message) -> Result<Value> {
    let current = Scheduler::of(cx).fiber();
    let refusal = match fiber.stage.get() {
        Stage::Dead if matches!(message, Message::Raise(_)) => "dead fiber called",
        Stage::Dead => "attempt to resume a terminated fiber",
        _ if fiber == current => "attempt to resume the current fiber",
        _ if fiber.resumer.get().is_some() => "attempt to resume a resumed fiber (double resume)",
        _ if fiber.resuming.get().is_some() => "attempt to resume a resuming fiber",
        Stage::Started if !fiber.is_yielding.get() && fiber.thread.get() == current.thread.get() => {
            "attempt to resume a transferring fiber"
        }
        _ => "",
    };
    if !refusal.is_empty() {
        raise!(cx, FiberError, "{refusal}");
    }
    check_thread(cx, fiber)?;
    start_if_new(cx, fiber, args)?;
    fiber.touched().resumer.set(Some(current));
    fiber.is_yielding.set(false);
    current.touched().resuming.set(Some(fiber));
    pass_control(cx, fiber, message)
}

fn transfer(cx: &mut Cx, fiber: Gc<Fiber>, args: Args, message: Message) -> Result<Value> {
    if fiber.resuming.get().is_some() || fiber.is_yielding.get() {
        raise!(
            cx,
            FiberError,
            "attempt to transfer to a {} fiber",
            if fiber.is_yielding.get() { "yielding" } else { "resuming" }
        );
    }
    check_thread(cx, fiber)?;
    if fiber.stage.get() == Stage::Dead {
        raise!(cx, FiberError, "dead fiber called");
    }
    let current = Scheduler::of(cx).fiber();
    if fiber != current && current.is_under_host_call() {
        raise!(cx, FiberError, "attempt to transfer across a host function");
    }
    start_if_new(cx, fiber, args)?;
    pass_control(cx, fiber, message)
}

/// Enters a fiber that has started, in whichever way it was left.
fn reenter(cx: &mut Cx, fiber: Gc<Fiber>, message: Message) -> Result<Value> {
    let enter = if fiber.is_yielding.get() || fiber.stage.get() == Stage::Dead { resume } else { transfer };
    enter(cx, fiber, Args::new(&[]), message)
}

/// The exception for a `raise` in another fiber or thread. Its cause comes from this one.
pub fn exception_to_send(cx: &mut Cx, args: Args) -> Result<Value> {
    let exception = exception_to_raise(cx, args)?;
    if exception.field(field::CAUSE).is_nil() && !exception.value().is_frozen() {
        let cause = cx.current_error.non_nil().filter(|&it| it != exception.value());
        exception.set_field(field::CAUSE, cause.unwrap_or(Value::FALSE));
    }
    Ok(exception.value())
}

#[methods("Fiber")]
impl Fibers {
    #[method(singleton)]
    fn current(cx: &Cx, _: Value) -> Gc<Fiber> {
        Scheduler::of(cx).fiber()
    }

    #[method(primitive)]
    fn set_up(cx: &mut Cx, this: Gc<Fiber>, is_blocking: bool, body: Option<Block>) -> Result<()> {
        let Some(body) = body else { raise!(cx, ArgumentError, "tried to create Proc object without a block") };
        if this.thread.get().is_some() {
            raise!(cx, FiberError, "cannot initialize a fiber twice");
        }
        this.touched().body.set(Some(cx.to_proc(body)));
        this.touched().thread.set(Some(Scheduler::of(cx).thread()));
        this.is_blocking.set(is_blocking);
        Ok(())
    }

    #[method]
    #[inline(always)]
    fn resume(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        resume(cx, this, args, packed(cx, args))
    }

    #[method]
    fn transfer(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        transfer(cx, this, args, packed(cx, args))
    }

    #[method("yield", singleton)]
    #[inline(always)]
    fn suspend(cx: &mut Cx, _: Value, args: Args) -> Result<Value> {
        let current = Scheduler::of(cx).fiber();
        if current.host_calls.get() > 0 {
            raise!(cx, FiberError, "attempt to yield across a host function");
        }
        let Some(resumer) = current.resumer.take() else {
            raise!(cx, FiberError, "attempt to yield on a not resumed fiber");
        };
        current.is_yielding.set(true);
        resumer.resuming.set(None);
        pass_control(cx, resumer, packed(cx, args))
    }

    #[method]
    fn raise(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        let exception = exception_to_send(cx, args)?;
        if this.stage.get() == Stage::Created {
            raise!(cx, FiberError, "cannot raise exception on unborn fiber");
        }
        let innermost = std::iter::successors(Some(this), |it| it.resuming.get()).last().unwrap_or(this);
        reenter(cx, innermost, Message::Raise(exception))
    }

    #[method]
    fn kill(cx: &mut Cx, this: Gc<Fiber>) -> Result<Gc<Fiber>> {
        if this.is_killed.get() || this.stage.get() != Stage::Started {
            this.stage.set(if this.stage.get() == Stage::Created { Stage::Dead } else { this.stage.get() });
            return Ok(this);
        }
        if this.thread.get() != Some(Scheduler::of(cx).thread()) {
            raise!(cx, FiberError, "Attempt to kill a fiber belonging to another thread");
        }
        this.is_killed.set(true);
        if this == Scheduler::of(cx).fiber() {
            return Err(die(cx, this));
        }
        // One that waits for a fiber that it resumed dies when control comes back to it.
        if this.resuming.get().is_none() {
            reenter(cx, this, Message::Value(Value::NIL))?;
        }
        Ok(this)
    }

    #[method("alive?")]
    fn is_alive(cx: &mut Cx, this: Gc<Fiber>) -> Result<bool> {
        this.thread
            .get()
            .map_or_else(|| raise!(cx, FiberError, "uninitialized Fiber"), |_| Ok(this.stage.get() != Stage::Dead))
    }

    #[method("blocking?")]
    fn is_blocking(_: &Cx, this: Gc<Fiber>) -> bool {
        this.is_blocking.get()
    }

    #[method(primitive)]
    fn set_blocking(_: &Cx, this: Gc<Fiber>, is_blocking: bool) {
        this.is_blocking.set(is_blocking);
    }

    #[method(primitive)]
    fn status(cx: &Cx, this: Gc<Fiber>) -> &'static str {
        match this.stage.get() {
            Stage::Created => "created",
            Stage::Dead => "terminated",
            _ if this == Scheduler::of(cx).fiber() => "resumed",
            _ if this.resuming.get().is_some() => "suspended by resuming",
            _ => "suspended",
        }
    }

    #[method(primitive)]
    fn body(_: &Cx, this: Gc<Fiber>) -> Option<Proc> {
        this.body.get()
    }

    #[method(primitive)]
    fn stored(cx: &Cx, this: Gc<Fiber>) -> Hash {
        let storage = this.storage.get().unwrap_or_else(|| cx.hash());
        this.touched().storage.set(Some(storage));
        storage
    }

    #[method(primitive)]
    fn set_stored(_: &Cx, this: Gc<Fiber>, storage: Value) {
        this.touched().storage.set(storage.as_hash());
    }

    #[method]
    fn backtrace(cx: &mut Cx, this: Gc<Fiber>, start: Option<Value>, length: Option<Value>) -> Result<Option<Array>> {
        Ok(chosen_frames(cx, this, start, length)?.map(|frames| location::strings(cx, &frames)))
    }

    #[method]
    fn backtrace_locations(
        cx: &mut Cx,
        this: Gc<Fiber>,
        start: Option<Value>,
        length: Option<Value>,
    ) -> Result<Option<Array>> {
        Ok(chosen_frames(cx, this, start, length)?.map(|frames| location::objects(cx, &frames)))
    }
}

pub fn chosen_frames(
    cx: &mut Cx,
    fiber: Gc<Fiber>,
    start: Option<Value>,
    length: Option<Value>,
) -> Result<Option<Vec<lazuli_interp::backtrace::Location>>> {
    if fiber.stage.get() == Stage::Dead {
        return Ok(None);
    }
    let start = start.and_then(Value::non_nil).unwrap_or(Value::fixnum(0));
    location::chosen_among(cx, start, length, |cx, limit| context::locations(cx, fiber, limit))
}

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::Fiber, Allocator::Custom(|cx, class| Ok(Fiber::allocate(cx, class).value())));
    cx.define_builtins(Fibers::METHODS);
}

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
    pub thread: Option<Gc<Thread>>,
    pub stage: Stage,
    pub body: Option<Proc>,
    /// For the body, and whether the last is keywords.
    arguments: Option<(Array, bool)>,
    message: Message,
    /// Its `$!`, while it is suspended.
    pub error: Value,
    /// The specials of the scope that its block was written in, and the `$~` and `$_` that are not in them now.
    home: Option<Gc<Specials>>,
    swapped_out: (Value, Value),
    resumer: Option<Gc<Fiber>>,
    resuming: Option<Gc<Fiber>>,
    is_yielding: bool,
    is_killed: bool,
    pub is_blocking: bool,
    /// How many functions of the host are running on it.
    pub host_calls: Cell<u32>,
    /// It is in a list of waiters; and the fiber scheduler to tell when it leaves, with what it waits for.
    pub is_queued: bool,
    pub blocked_on: Option<(Value, Value)>,
    /// Hashes, made on first use.
    pub locals: Option<Hash>,
    pub storage: Option<Hash>,
}

impl Native for Fiber {}

impl Fiber {
    pub fn allocate(cx: &Cx, class: Class) -> Gc<Fiber> {
        let fiber = Fiber {
            context: cx.new_internal(Context::new(cx)),
            thread: None,
            stage: Stage::Created,
            body: None,
            arguments: None,
            message: Message::Value(Value::NIL),
            error: Value::NIL,
            home: None,
            swapped_out: Default::default(),
            resumer: None,
            resuming: None,
            is_yielding: false,
            is_killed: false,
            is_blocking: true,
            host_calls: Cell::new(0),
            is_queued: false,
            blocked_on: None,
            locals: None,
            storage: Scheduler::of(cx).fiber.get().and_then(|it| it.storage).map(|it| it.copy(cx)),
        };
        cx.new_native(class, fiber)
    }

    pub fn thread(&self) -> Gc<Thread> {
        self.thread.expect("a fiber that runs has a thread")
    }
}

pub fn set_arguments(cx: &Cx, fiber: Gc<Fiber>, args: Args) {
    fiber.edit().arguments = Some((cx.array(&args), args.keywords().is_some()));
    let scope = fiber.body.and_then(|body| Block::from(body).callee().parent);
    fiber.edit().home = scope.map(|frame| frame.home().specials(cx));
}

/// A fiber's block has its own `$~` and `$_`, which stand in for those of its scope while it runs.
pub fn swap_specials(fiber: Gc<Fiber>) {
    if let Some(home) = fiber.home {
        let (home, (last_match, last_line)) = (home.edit(), &mut fiber.edit().swapped_out);
        std::mem::swap(&mut home.last_match(), last_match);
        std::mem::swap(&mut home.last_line(), last_line);
    }
}

pub fn call_body(cx: &mut Cx, fiber: Gc<Fiber>) -> Result<Value> {
    let (Some(body), Some((values, has_keywords))) = (fiber.body, fiber.edit().arguments.take()) else {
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
    if fiber == fiber.thread().root {
        crate::system::finish(cx, outcome).exit();
    }
    let message = match outcome.map_err(|thrown| cx.take_thrown(thrown)) {
        Ok(result) => Message::Value(result),
        Err(reason) if fiber.is_killed && reason.downcast::<Jump>().is_some() => Message::Value(Value::NIL),
        Err(reason) => Message::Unwind(reason),
    };
    fiber.edit().stage = Stage::Dead;
    // One that was only transferred to goes back to the end of the thread's chain of resumers.
    let last_resumed = || std::iter::successors(Some(fiber.thread().root), |it| it.resuming).last();
    let next = fiber.edit().resumer.take().or_else(last_resumed).unwrap_or(fiber.thread().root);
    (next.edit().message, next.edit().resuming) = (message, None);
    next
}

/// In the child of a `fork`: the fiber that forked is all that is left of its thread, and the process ends with it.
pub fn become_root(fiber: Gc<Fiber>) {
    fiber.thread().edit().root = fiber;
    fiber.edit().resumer = None;
}

fn packed(cx: &Cx, args: Args) -> Message {
    Message::Value(if args.len() > 1 { cx.array(&args).value() } else { args.first().copied().unwrap_or_default() })
}

fn pass_control(cx: &mut Cx, target: Gc<Fiber>, message: Message) -> Result<Value> {
    let current = Scheduler::of(cx).fiber();
    target.edit().message = message;
    context::switch(cx, target);
    match std::mem::replace(&mut current.edit().message, Message::Value(Value::NIL)) {
        Message::Value(_) | Message::Raise(_)
            if current.is_killed && current.resuming.is_none() && !current.is_dying() =>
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
        self.body.is_none()
    }
}

fn die(cx: &mut Cx, fiber: Gc<Fiber>) -> lazuli_interp::Thrown {
    fiber.edit().body = None;
    cx.jump(Destination::Kill, Value::NIL)
}

fn check_thread(cx: &mut Cx, fiber: Gc<Fiber>) -> Result<()> {
    match fiber.thread {
        None => raise!(cx, FiberError, "uninitialized Fiber"),
        Some(thread) if thread != Scheduler::of(cx).thread() => raise!(cx, FiberError, "fiber called across threads"),
        Some(_) => Ok(()),
    }
}

fn start_if_new(cx: &mut Cx, fiber: Gc<Fiber>, args: Args) -> Result<()> {
    if fiber.stage == Stage::Created {
        context::prepare(cx, fiber, FIBER_BYTES, run)?;
        set_arguments(cx, fiber, args);
        fiber.edit().stage = Stage::Started;
    }
    Ok(())
}

fn resume(cx: &mut Cx, fiber: Gc<Fiber>, args: Args, message: Message) -> Result<Value> {
    let current = Scheduler::of(cx).fiber();
    let refusal = match fiber.stage {
        Stage::Dead if matches!(message, Message::Raise(_)) => "dead fiber called",
        Stage::Dead => "attempt to resume a terminated fiber",
        _ if fiber == current => "attempt to resume the current fiber",
        _ if fiber.resumer.is_some() => "attempt to resume a resumed fiber (double resume)",
        _ if fiber.resuming.is_some() => "attempt to resume a resuming fiber",
        Stage::Started if !fiber.is_yielding && fiber.thread == current.thread => {
            "attempt to resume a transferring fiber"
        }
        _ => "",
    };
    if !refusal.is_empty() {
        raise!(cx, FiberError, "{refusal}");
    }
    check_thread(cx, fiber)?;
    start_if_new(cx, fiber, args)?;
    (fiber.edit().resumer, fiber.edit().is_yielding, current.edit().resuming) = (Some(current), false, Some(fiber));
    pass_control(cx, fiber, message)
}

fn transfer(cx: &mut Cx, fiber: Gc<Fiber>, args: Args, message: Message) -> Result<Value> {
    if fiber.resuming.is_some() || fiber.is_yielding {
        raise!(
            cx,
            FiberError,
            "attempt to transfer to a {} fiber",
            if fiber.is_yielding { "yielding" } else { "resuming" }
        );
    }
    check_thread(cx, fiber)?;
    if fiber.stage == Stage::Dead {
        raise!(cx, FiberError, "dead fiber called");
    }
    let current = Scheduler::of(cx).fiber();
    if fiber != current && std::iter::successors(Some(current), |it| it.resumer).any(|it| it.host_calls.get() > 0) {
        raise!(cx, FiberError, "attempt to transfer across a host function");
    }
    start_if_new(cx, fiber, args)?;
    pass_control(cx, fiber, message)
}

/// Enters a fiber that has started, in whichever way it was left.
fn reenter(cx: &mut Cx, fiber: Gc<Fiber>, message: Message) -> Result<Value> {
    let enter = if fiber.is_yielding || fiber.stage == Stage::Dead { resume } else { transfer };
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
        if this.thread.is_some() {
            raise!(cx, FiberError, "cannot initialize a fiber twice");
        }
        let fiber = this.edit();
        (fiber.body, fiber.thread, fiber.is_blocking) =
            (Some(cx.to_proc(body)), Some(Scheduler::of(cx).thread()), is_blocking);
        Ok(())
    }

    #[method]
    fn resume(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        resume(cx, this, args, packed(cx, args))
    }

    #[method]
    fn transfer(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        transfer(cx, this, args, packed(cx, args))
    }

    #[method("yield", singleton)]
    fn suspend(cx: &mut Cx, _: Value, args: Args) -> Result<Value> {
        let current = Scheduler::of(cx).fiber();
        if current.host_calls.get() > 0 {
            raise!(cx, FiberError, "attempt to yield across a host function");
        }
        let Some(resumer) = current.edit().resumer.take() else {
            raise!(cx, FiberError, "attempt to yield on a not resumed fiber");
        };
        (current.edit().is_yielding, resumer.edit().resuming) = (true, None);
        pass_control(cx, resumer, packed(cx, args))
    }

    #[method]
    fn raise(cx: &mut Cx, this: Gc<Fiber>, args: Args) -> Result<Value> {
        let exception = exception_to_send(cx, args)?;
        if this.stage == Stage::Created {
            raise!(cx, FiberError, "cannot raise exception on unborn fiber");
        }
        let innermost = std::iter::successors(Some(this), |it| it.resuming).last().unwrap_or(this);
        reenter(cx, innermost, Message::Raise(exception))
    }

    #[method]
    fn kill(cx: &mut Cx, this: Gc<Fiber>) -> Result<Gc<Fiber>> {
        if this.is_killed || this.stage != Stage::Started {
            this.edit().stage = if this.stage == Stage::Created { Stage::Dead } else { this.stage };
            return Ok(this);
        }
        if this.thread != Some(Scheduler::of(cx).thread()) {
            raise!(cx, FiberError, "Attempt to kill a fiber belonging to another thread");
        }
        this.edit().is_killed = true;
        if this == Scheduler::of(cx).fiber() {
            return Err(die(cx, this));
        }
        // One that waits for a fiber that it resumed dies when control comes back to it.
        if this.resuming.is_none() {
            reenter(cx, this, Message::Value(Value::NIL))?;
        }
        Ok(this)
    }

    #[method("alive?")]
    fn is_alive(cx: &mut Cx, this: Gc<Fiber>) -> Result<bool> {
        this.thread.map_or_else(|| raise!(cx, FiberError, "uninitialized Fiber"), |_| Ok(this.stage != Stage::Dead))
    }

    #[method("blocking?")]
    fn is_blocking(_: &Cx, this: Gc<Fiber>) -> bool {
        this.is_blocking
    }

    #[method(primitive)]
    fn set_blocking(_: &Cx, this: Gc<Fiber>, is_blocking: bool) {
        this.edit().is_blocking = is_blocking;
    }

    #[method(primitive)]
    fn status(cx: &Cx, this: Gc<Fiber>) -> &'static str {
        match this.stage {
            Stage::Created => "created",
            Stage::Dead => "terminated",
            _ if this == Scheduler::of(cx).fiber() => "resumed",
            _ if this.resuming.is_some() => "suspended by resuming",
            _ => "suspended",
        }
    }

    #[method(primitive)]
    fn body(_: &Cx, this: Gc<Fiber>) -> Option<Proc> {
        this.body
    }

    #[method(primitive)]
    fn stored(cx: &Cx, this: Gc<Fiber>) -> Hash {
        *this.edit().storage.get_or_insert_with(|| cx.hash())
    }

    #[method(primitive)]
    fn set_stored(_: &Cx, this: Gc<Fiber>, storage: Value) {
        this.edit().storage = storage.as_hash();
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
    if fiber.stage == Stage::Dead {
        return Ok(None);
    }
    let start = start.and_then(Value::non_nil).unwrap_or(Value::fixnum(0));
    location::chosen_among(cx, start, length, |cx, limit| context::locations(cx, fiber, limit))
}

pub fn define(cx: &Cx) {
    cx.set_allocator(Core::Fiber, Allocator::Custom(|cx, class| Ok(Fiber::allocate(cx, class).value())));
    cx.define_builtins(Fibers::METHODS);
}

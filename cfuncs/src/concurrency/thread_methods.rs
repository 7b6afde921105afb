//! The methods of Thread.

use lazuli_interp::{Args, Array, Block, Class, Core, Cx, Gc, Hash, Result, Sym, Value, methods, raise, sym};

use super::fiber::{self, Fiber, Stage};
use super::scheduler::{self, Scheduler};
use super::thread::{KILL, Thread, Wait, join, others, start};
use super::waiting;
use crate::base::Int;
use crate::base::cells::Touched;
use crate::object::location;

type This = Gc<Thread>;

#[methods("Thread")]
impl Threads {
    #[method(singleton)]
    fn new(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<This> {
        let thread = Thread::allocate(cx, this);
        cx.send(thread.value(), sym::INITIALIZE, args, block)?;
        if thread.root.get().stage.get() == Stage::Created {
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
        let thread = Scheduler::of(cx).thread();
        match mask.as_hash() {
            Some(mask) => thread.touched().masks.borrow_mut().push(mask),
            None => _ = thread.masks.borrow_mut().pop(),
        }
        scheduler::deliver_pending(cx, false)
    }

    #[method(primitive)]
    fn pending_classes(cx: &Cx, this: This) -> Vec<Class> {
        this.pending.borrow().iter().map(|&reason| scheduler::class_of_interrupt(cx, reason)).collect()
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
        join(cx, this, Wait::ForThreads).map(|_| this.result.get())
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
        } else if this.is_alive() && !this.is_aborting.get() && !this.pending.borrow().contains(&KILL) {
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
        this.priority.get()
    }

    #[method("priority=")]
    fn set_priority(_: &Cx, this: This, priority: Int) -> i32 {
        this.priority.set(priority.0.clamp(-3, 3));
        this.priority.get()
    }

    #[method("alive?")]
    fn is_alive(_: &Cx, this: This) -> bool {
        this.is_alive()
    }

    #[method("stop?")]
    fn is_stopped(_: &Cx, this: This) -> bool {
        !this.is_alive() || this.wait.get().is_some()
    }

    #[method]
    fn status(cx: &Cx, this: This) -> Value {
        match Threads::state(cx, this) {
            "dead" => this.exception.get().non_nil().map_or(Value::FALSE, |_| Value::NIL),
            state => cx.string(state.trim_end_matches("_forever")).value(),
        }
    }

    #[method(primitive)]
    fn state(_: &Cx, this: This) -> &'static str {
        match this.wait.get() {
            _ if !this.is_alive() => "dead",
            Some(Wait::Until(_)) => "sleep",
            Some(_) => "sleep_forever",
            None if this.is_aborting.get() || this.pending.borrow().contains(&KILL) => "aborting",
            None => "run",
        }
    }

    #[method("[]")]
    fn local(cx: &mut Cx, this: This, name: Sym) -> Option<Value> {
        this.fiber.get().locals.get()?.get_immediate(cx, name.value())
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
        let fiber = this.fiber.get();
        let locals = fiber.locals.get().unwrap_or_else(|| cx.hash());
        fiber.touched().locals.set(Some(locals));
        locals
    }

    #[method(primitive)]
    fn root(_: &Cx, this: This) -> Gc<Fiber> {
        this.root.get()
    }

    #[method(primitive)]
    fn scheduler(_: &Cx, this: This) -> Value {
        this.fiber_scheduler.get()
    }

    #[method(primitive)]
    fn set_scheduler(_: &Cx, this: This, scheduler: Value) -> Value {
        this.touched().fiber_scheduler.set(scheduler);
        scheduler
    }

    #[method]
    fn backtrace(cx: &mut Cx, this: This, start: Option<Value>, length: Option<Value>) -> Result<Option<Array>> {
        Ok(fiber::chosen_frames(cx, this.fiber.get(), start, length)?.map(|frames| location::strings(cx, &frames)))
    }

    #[method]
    fn backtrace_locations(
        cx: &mut Cx,
        this: This,
        start: Option<Value>,
        length: Option<Value>,
    ) -> Result<Option<Array>> {
        Ok(fiber::chosen_frames(cx, this.fiber.get(), start, length)?.map(|frames| location::objects(cx, &frames)))
    }
}

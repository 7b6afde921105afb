//! Mutex and ConditionVariable.

use std::cell::Cell;
use std::time::Instant;

use lazuli_interp::{Allocator, Class, Core, Cx, Gc, Native, Result, Trace, Value, methods, raise};

use super::fiber::Fiber;
use super::scheduler::Scheduler;
use super::thread::Wait;
use super::waiting::{self, Waiters};
use crate::base::cells::Touched;

#[derive(Trace)]
pub struct Mutex {
    owner: Cell<Option<Gc<Fiber>>>,
    waiters: Waiters,
}

impl Native for Mutex {}

impl Mutex {
    pub fn allocate(cx: &Cx, class: Class) -> Gc<Mutex> {
        cx.new_native(class, Mutex { owner: Cell::new(None), waiters: Waiters::new(cx) })
    }
}

#[derive(Trace)]
struct ConditionVariable(Waiters);

impl Native for ConditionVariable {}

#[inline]
pub fn release(cx: &mut Cx, mutex: Gc<Mutex>) -> Result<()> {
    if let Some(owner) = mutex.owner.take() {
        let thread = owner.thread();
        let mut held = thread.mutexes.borrow_mut();
        if held.pop_if(|last| *last == mutex).is_none() {
            held.retain(|&it| it != mutex);
        }
    }
    if mutex.waiters.count() == 0 { Ok(()) } else { mutex.waiters.wake_one(cx) }
}

#[methods("Thread::Mutex")]
impl Mutexes {
    #[method]
    #[inline]
    pub fn try_lock(cx: &Cx, this: Gc<Mutex>) -> bool {
        let (fiber, is_free) = (Scheduler::of(cx).fiber(), this.owner.get().is_none());
        if is_free {
            this.touched().owner.set(Some(fiber));
            fiber.thread().touched().mutexes.borrow_mut().push(this);
        }
        is_free
    }

    #[method]
    pub fn lock(cx: &mut Cx, this: Gc<Mutex>) -> Result<Gc<Mutex>> {
        let scheduler = Scheduler::of(cx);
        if scheduler.is_in_trap.get() && scheduler.thread() == scheduler.main() {
            raise!(cx, ThreadError, "can't be called from trap context");
        }
        while !Mutexes::try_lock(cx, this) {
            if this.owner.get() == Some(scheduler.fiber()) {
                raise!(cx, ThreadError, "deadlock; recursive locking");
            }
            if this.owner.get().is_some_and(|it| it.thread() == scheduler.thread())
                && waiting::fiber_scheduler(cx).is_none()
            {
                raise!(cx, ThreadError, "deadlock; lock already owned by another fiber belonging to the same thread");
            }
            this.waiters.wait(cx, this.value(), Wait::ForThreads)?;
        }
        Ok(this)
    }

    #[method]
    fn unlock(cx: &mut Cx, this: Gc<Mutex>) -> Result<Gc<Mutex>> {
        if !Mutexes::is_owned(cx, this) {
            let state = if this.owner.get().is_none() { "not locked" } else { "locked by another thread/fiber" };
            raise!(cx, ThreadError, "Attempt to unlock a mutex which is {state}");
        }
        release(cx, this).map(|()| this)
    }

    #[method("locked?")]
    pub fn is_locked(_: &Cx, this: Gc<Mutex>) -> bool {
        this.owner.get().is_some()
    }

    #[method("owned?")]
    pub fn is_owned(cx: &Cx, this: Gc<Mutex>) -> bool {
        this.owner.get() == Some(Scheduler::of(cx).fiber())
    }

    #[method]
    fn sleep(cx: &mut Cx, this: Gc<Mutex>, timeout: Option<Value>) -> Result<Option<i64>> {
        let time = timeout.and_then(Value::non_nil).map(|it| waiting::interval(cx, it)).transpose()?;
        let (start, wait) = (Instant::now(), Wait::at_most(time, Wait::ForThreads));
        Mutexes::unlock(cx, this)?;
        let sleep = |cx: &mut Cx| match waiting::fiber_scheduler(cx) {
            Some(scheduler) => cx.call(scheduler, "kernel_sleep", &[timeout.unwrap_or_default()]).map(drop),
            None => waiting::sleep(cx, wait),
        };
        cx.ensure(sleep, |cx| relock(cx, this))?;
        let is_woken = !wait.is_over() || waiting::fiber_scheduler(cx).is_some();
        Ok(is_woken.then(|| start.elapsed().as_secs_f64().round() as i64))
    }
}

/// Whoever slept expects to hold the mutex afterwards, so interrupts wait until it does.
fn relock(cx: &mut Cx, mutex: Gc<Mutex>) -> Result<()> {
    if Mutexes::try_lock(cx, mutex) {
        return Ok(());
    }
    let (thread, mask) = (Scheduler::of(cx).thread(), cx.hash());
    mask.insert(cx, cx.core(Core::Object).value(), cx.intern("never").value())?;
    thread.touched().masks.borrow_mut().push(mask);
    let outcome = Mutexes::lock(cx, mutex);
    thread.masks.borrow_mut().pop();
    outcome.and_then(|_| super::scheduler::deliver_pending(cx, true))
}

#[methods("Thread::ConditionVariable")]
impl Conditions {
    #[method]
    fn wait(cx: &mut Cx, this: Gc<ConditionVariable>, mutex: Value, timeout: Option<Value>) -> Result<Value> {
        let args = [timeout.unwrap_or_default()];
        this.0.enlisted(cx, mutex, |cx| match mutex.downcast() {
            // A call by name would poll, and a signal that came before the sleep would be lost.
            Some(mutex) if cx.is_builtin_method(cx.lookup_class(Gc::<Mutex>::value(mutex)), cx.intern("sleep")) => {
                Ok(Mutexes::sleep(cx, mutex, timeout)?.map_or(Value::NIL, Value::fixnum))
            }
            _ => cx.call(mutex, "sleep", &args),
        })
    }

    #[method]
    fn signal(cx: &mut Cx, this: Gc<ConditionVariable>) -> Result<Value> {
        this.0.wake_one(cx).map(|()| this.value())
    }

    #[method]
    fn broadcast(cx: &mut Cx, this: Gc<ConditionVariable>) -> Result<Value> {
        this.0.wake_all(cx).map(|()| this.value())
    }
}

pub fn define(cx: &Cx) {
    let mutex = Allocator::Custom(|cx, class| Ok(Mutex::allocate(cx, class).value()));
    let condition =
        Allocator::Custom(|cx, class| Ok(cx.new_native(class, ConditionVariable(Waiters::new(cx))).value()));
    for (name, allocator) in [("Mutex", mutex), ("ConditionVariable", condition)] {
        let class = cx.define_class(&format!("Thread::{name}"), Core::Object);
        cx.set_allocator(class, allocator);
        cx.name_builtin(name, class.value());
    }
    super::forbid_copies(cx, cx.builtin_class("Thread::ConditionVariable"));
    cx.define_builtins(Mutexes::METHODS);
    cx.define_builtins(Conditions::METHODS);
}

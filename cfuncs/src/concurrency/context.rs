//! Switching between native stacks.
//!
//! Coroutines can only return to whoever resumed them, so the stack that the VM was entered on is a hub: every other
//! one suspends to it, naming the next.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::rc::Rc;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use lazuli_interp::backtrace::Location;
use lazuli_interp::frame::Record;
use lazuli_interp::profiling::Event;
use lazuli_interp::{Cx, Gc, Native, Result, Stack, Trace, Tracer, raise, with_spilled_registers};
use rustc_hash::FxHashSet;

use super::fiber::{self, Fiber};
use super::scheduler::Scheduler;
use super::stacks::{PooledStack, size_for};
use crate::base::cells::Touched;

/// Runs on a new stack, and gives the fiber to go on with.
pub type Entry = fn(&mut Cx) -> Gc<Fiber>;

/// What a stack usually takes of memory, which the collector is told.
const TYPICAL_BYTES: usize = 24 << 10;

/// The bases of the stacks that were dropped in mid-call, whose addresses may be used again.
pub type Abandoned = Rc<RefCell<FxHashSet<usize>>>;

struct State {
    /// The hub has none.
    coroutine: UnsafeCell<Option<Coroutine<*mut Cx, (), (), PooledStack>>>,
    yielder: Cell<Option<*const Yielder<*mut Cx, ()>>>,
    /// While it is suspended: the stack, and the lowest address in use.
    resting: Cell<Option<(Stack, *const u8)>>,
    /// The most of the stack that the collector has been told of.
    noted_bytes: Cell<usize>,
    abandoned: Abandoned,
}

impl Drop for State {
    fn drop(&mut self) {
        if let Some(coroutine) = self.coroutine.get_mut().as_mut().filter(|it| it.started()) {
            self.abandoned.borrow_mut().extend(self.resting.get().map(|(stack, _)| stack.base));
            // SAFETY: nothing refers into an unreachable stack. Compiled frames cannot be unwound, so it is abandoned.
            unsafe { coroutine.force_reset() };
        }
    }
}

/// A cell apart from its fiber, to which its own stack never points: that would have every minor collection scan it.
pub struct Context(Box<State>);

impl Context {
    pub fn new(cx: &Cx) -> Context {
        let abandoned = Scheduler::of(cx).abandoned.clone();
        Context(Box::new(State {
            coroutine: None.into(),
            yielder: None.into(),
            resting: None.into(),
            noted_bytes: TYPICAL_BYTES.into(),
            abandoned,
        }))
    }

    /// The stack of a suspended fiber other than the hub, and the lowest address in use.
    pub fn resting_on_own_stack(&self) -> Option<(Stack, usize)> {
        self.0.yielder.get().and(self.0.resting.get()).map(|(stack, lowest)| (stack, lowest as usize))
    }
}

impl Native for Context {
    fn external_bytes(&self) -> usize {
        // SAFETY: the VM is stopped.
        if unsafe { (*self.0.coroutine.get()).is_some() } { self.0.noted_bytes.get() } else { 0 }
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Context {
    fn trace(&self, tracer: &mut Tracer) {
        if let Some((stack, lowest)) = self.0.resting.get() {
            // SAFETY: a suspended stack stays mapped and unchanged.
            unsafe { tracer.conservative(lowest, stack.base as *const u8) };
        }
    }
}

/// The state of a fiber's stack, which the caller is about to change.
///
/// # Safety
/// The reference does not keep the fiber alive. It may be used only while the fiber is reachable or running.
#[inline(never)]
unsafe fn state_of<'a>(fiber: Gc<Fiber>) -> &'a State {
    fiber.context.touch();
    // SAFETY: the state is boxed, and lives as long as its fiber.
    unsafe { &*std::ptr::from_ref::<State>(&fiber.context.0) }
}

/// Gives `fiber` a stack, on which `entry` will run at the first switch to it.
#[inline(never)]
pub fn prepare(cx: &mut Cx, fiber: Gc<Fiber>, bytes: usize, entry: Entry) -> Result<()> {
    let bytes = cx.halting.stack_limit.map_or(bytes, |limit| bytes.min(size_for(limit)));
    let pool = &cx.state::<Scheduler>().stacks;
    let is_limited = cx.host_memory_limit().is_some();
    let stack =
        match pool.take(bytes, is_limited).or_else(|_| (cx.collect_garbage(true), pool.take(bytes, is_limited)).1) {
            Ok(stack) => stack,
            Err(failure) => raise!(cx, FiberError, "can't allocate a stack for the fiber: {failure}"),
        };
    cx.heap.note_external(TYPICAL_BYTES);
    let abandoned = Scheduler::of(cx).abandoned.take();
    if !abandoned.is_empty() {
        crate::object::forget_stacks(cx, |base| abandoned.contains(&base));
    }
    // SAFETY: the state is used here, and by the fiber itself.
    let (state, usable) = (unsafe { state_of(fiber) }, stack.usable());
    let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<*mut Cx, ()>, cx: *mut Cx| {
        // SAFETY: the stack that lent the context is suspended until this one gives it back.
        let cx = unsafe { &mut *cx };
        state.yielder.set(Some(yielder));
        let mut first = Record::native(std::ptr::null_mut());
        cx.swap_stack(cx.stack_over(usable, &raw mut first));
        let next = entry(cx);
        hand_over(cx, next);
    });
    // SAFETY: the fiber has not started, so nothing else uses this.
    unsafe { *state.coroutine.get() = Some(coroutine) };
    Ok(())
}

/// Makes `next` the current fiber, in all but the native stack.
fn hand_over(cx: &mut Cx, next: Gc<Fiber>) {
    cx.tell_profiler(Event::Leaves(next.value()));
    let previous = cx.state::<Scheduler>().fiber.replace(Some(next));
    previous.inspect(|previous| previous.touched().error.set(cx.current_error));
    cx.current_error = next.error.get();
    previous.into_iter().chain([next]).for_each(fiber::swap_specials);
    next.thread().touched().fiber.set(next);
}

/// Suspends the current fiber and runs `next`. It returns when something switches back.
///
/// The processor mispredicts each return that follows a switch, so there are as few calls as can be on the way here.
#[inline(always)]
pub fn switch(cx: &mut Cx, next: Gc<Fiber>) {
    let current = Scheduler::of(cx).fiber();
    if current == next {
        return cx.tell_profiler(Event::Returns);
    }
    if cx.host_memory_limit().is_some() {
        super::trimming::note_switch(cx, current.context);
    }
    // SAFETY: the state is used only while this fiber runs.
    let (state, stack, specials) = (unsafe { state_of(current) }, cx.stack, cx.fiber_specials.take());
    hand_over(cx, next);
    with_spilled_registers(|lowest| {
        state.resting.set(Some((stack, lowest)));
        let in_use = stack.base - lowest as usize;
        if in_use > state.noted_bytes.get() {
            cx.heap.note_external(in_use - state.noted_bytes.replace(in_use));
        }
        match state.yielder.get() {
            // SAFETY: the yielder lives on this very stack.
            Some(yielder) => _ = unsafe { &*yielder }.suspend(()),
            None => run_hub(cx, current),
        }
    });
    state.resting.set(None);
    let cx = std::hint::black_box(cx);
    cx.swap_stack(stack);
    cx.fiber_specials = specials;
    cx.tell_profiler(Event::Returns);
}

#[inline(always)]
fn run_hub(cx: &mut Cx, hub: Gc<Fiber>) {
    let scheduler = Scheduler::of(cx);
    while scheduler.fiber() != hub {
        // SAFETY: the running fiber is a root, and nothing collects between its end and the last use here.
        let state = unsafe { state_of(scheduler.fiber()) };
        // SAFETY: only the hub resumes, and the running fiber is a root.
        let slot = unsafe { &mut *state.coroutine.get() };
        let coroutine = slot.as_mut().expect("a fiber gets a stack before it is switched to");
        if let CoroutineResult::Return(()) = coroutine.resume(cx) {
            *slot = None;
            cx.heap.release_external(state.noted_bytes.get());
        }
    }
}

pub fn resting_stack(fiber: Gc<Fiber>) -> Option<Stack> {
    fiber.context.0.resting.get().map(|(stack, _)| stack)
}

/// The newest `limit` frames of a fiber, or a few more.
pub fn locations(cx: &Cx, fiber: Gc<Fiber>, limit: usize) -> Vec<Location> {
    let is_running = fiber == Scheduler::of(cx).fiber();
    let stack = if is_running { Some(cx.stack) } else { resting_stack(fiber) };
    // SAFETY: the stack is running or suspended.
    stack.map_or(Vec::new(), |stack| unsafe { cx.locations_from(stack.top, limit) })
}

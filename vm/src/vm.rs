//! The VM as its host holds it, and the one way into it.
//!
//! Ruby runs on a native stack of the VM's own, so that it depends on nothing about the host's thread. The collector
//! scans only that stack: on the host's, a value is always in a handle.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use corosensei::stack::{DefaultStack, Stack as _};
use lazuli_cfuncs::hosting;
use lazuli_interp::halt::{Halt, Request};
use lazuli_interp::{Cx, Extension, Interrupter, Stack, Survivors, Trace, Tracer};
use lazuli_profiler::{Profiler, RecordingId};

use crate::futures::Suspension;
use crate::host::object::Objects;
use crate::limits::Limits;
use crate::meter::{Meter, Metering};
use crate::raising::{Failure, halt_error};
use crate::value::Handles;
use crate::{Builder, Error, ErrorKind, Result};

/// One Ruby world: its classes, globals, heap and machine code.
///
/// A process can have any number, and they run in parallel. A VM can move to another thread, but two threads cannot
/// use it at once. Dropping it ends its Ruby threads, drops its host objects newest first, closes its files and frees
/// its memory and code. No Ruby code runs then, so neither do `at_exit` and finalizers.
///
/// ```
/// let vm = lazuli::Vm::new()?;
/// vm.eval::<()>("def area(width, height) = width * height")?;
/// let worker = std::thread::spawn(move || vm.call_function::<i64>("area", (6, 7)));
/// assert_eq!(worker.join().unwrap()?, 42);
/// # Ok::<(), lazuli::Error>(())
/// ```
pub struct Vm {
    pub(crate) cx: NonNull<Cx>,
    state: NonNull<State>,
    /// The call of a host function that this view of the VM was made for, or zero for the owner.
    pub(crate) activation: u64,
}

// SAFETY: no state of a VM is tied to a thread, all that the host puts in is `Send`, and no frame of the host stays
// suspended on a fiber once the outermost call has returned.
unsafe impl Send for Vm {}

/// Runs code of the host at moments when the VM can be neither used nor unwound.
#[derive(Default)]
pub(crate) struct Shield {
    is_up: Cell<bool>,
    /// A panic on its way to the outermost call.
    panic: Cell<Option<Box<dyn Any + Send>>>,
    pub(crate) interrupter: RefCell<Interrupter>,
}

impl Shield {
    #[inline]
    pub(crate) fn is_up(&self) -> bool {
        self.is_up.get()
    }

    /// It is also up while an async call is suspended, in case the future is leaked.
    #[inline]
    pub(crate) fn set_up(&self, is_up: bool) {
        self.is_up.set(is_up);
    }

    pub(crate) fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.is_up.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.is_up.set(false);
        outcome
            .map_err(|panic| {
                self.hold(panic);
                self.interrupter.borrow().request_halt(Request::Interrupt);
            })
            .ok()
    }

    #[cold]
    pub(crate) fn hold(&self, panic: Box<dyn Any + Send>) {
        match self.panic.take() {
            Some(first) => {
                self.panic.set(Some(first));
                // Its destructor could panic again.
                std::mem::forget(panic);
            }
            None => self.panic.set(Some(panic)),
        }
    }
}

/// What the API keeps in a VM.
pub(crate) struct State {
    pub id: u64,
    serial: Cell<u64>,
    pub handles: Handles,
    pub objects: Objects,
    pub limits: Limits,
    pub meter: Meter,
    pub shield: Rc<Shield>,
    pub jit: RefCell<Option<Rc<lazuli_jit::Jit>>>,
    /// The profile that the host is taking.
    pub recording: Cell<Option<RecordingId>>,
    /// How many host functions are running, on all threads.
    pub host_calls: Cell<usize>,
    pub suspension: Suspension,
    /// It is taken out while Ruby runs on it.
    pub stack: Cell<Option<DefaultStack>>,
}

impl Default for State {
    fn default() -> State {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        State {
            id: LAST_ID.fetch_add(1, Relaxed) + 1,
            serial: Cell::new(0),
            handles: Handles::default(),
            objects: Objects::default(),
            limits: Limits::default(),
            meter: Meter::default(),
            shield: Rc::default(),
            jit: RefCell::default(),
            recording: Cell::new(None),
            host_calls: Cell::new(0),
            suspension: Suspension::default(),
            stack: Cell::new(None),
        }
    }
}

impl State {
    /// A number that is greater than all before it.
    #[inline]
    pub(crate) fn next_serial(&self) -> u64 {
        self.serial.update(|serial| serial + 1);
        self.serial.get()
    }
}

// SAFETY: it forgets the handles and objects that it has left to die.
unsafe impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        self.objects.trace(tracer, self);
        self.handles.trace(tracer);
    }
}

impl Extension for State {
    fn forget_dead(&self, survivors: &Survivors) {
        self.handles.forget_dead(survivors);
        self.objects.forget_dead(survivors);
    }
}

impl Vm {
    /// A VM with the JIT, no limits and no grants.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.eval::<i64>("1 + 1")?, 2);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn new() -> Result<Vm> {
        Vm::builder().build()
    }

    /// Starts to describe a VM. See [`Builder`] for an example.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn own(mut cx: Box<Cx>, stack_bytes: usize) -> Result<Vm> {
        /// More than the guard page, which the stack's limit includes.
        const GUARD: usize = 64 << 10;
        let stack = DefaultStack::new(stack_bytes + GUARD)?;
        cx.start_stack(stack.limit().get() + GUARD..stack.base().get());
        let state = cx.state::<State>();
        state.stack.set(Some(stack));
        state.shield.interrupter.replace(cx.interrupter.clone());
        Ok(Vm { cx: Box::leak(cx).into(), state: state.into(), activation: 0 })
    }

    /// What a host function gets.
    #[inline]
    pub(crate) fn view(cx: &mut Cx) -> ManuallyDrop<Vm> {
        let state = cx.state::<State>();
        ManuallyDrop::new(Vm { cx: cx.into(), state: state.into(), activation: state.next_serial() })
    }

    #[inline]
    pub(crate) fn state(&self) -> &State {
        // SAFETY: the state lives as long as the context.
        let state = unsafe { self.state.as_ref() };
        assert!(
            !state.shield.is_up.get(),
            "a VM cannot be used by its own streams, loader or `trace`, or once its future is leaked"
        );
        state
    }

    /// For what neither collects nor runs Ruby. The borrow must end before anything that does.
    #[inline]
    pub(crate) fn cx(&self) -> &Cx {
        self.state();
        // SAFETY: the context is alive, and whatever else refers to it is waiting for this call to return.
        unsafe { self.cx.as_ref() }
    }

    /// Runs `work` on the VM's stack, under its limits.
    #[inline]
    pub(crate) fn enter<T>(&self, work: impl FnOnce(&mut Cx) -> Result<T, Failure>) -> Result<T> {
        let state = self.state();
        // SAFETY: as in `cx`.
        let cx = unsafe { &mut *self.cx.as_ptr() };
        let Some(mut stack) = state.stack.take() else { return self.enter_again(cx, work) };
        if cx.profiler.get().is_some() {
            Profiler::of(cx).enter();
        }
        let result = corosensei::on_stack(&mut stack, || self.run_outermost(cx, work));
        if cx.profiler.get().is_some() {
            Profiler::of(cx).leave();
        }
        state.stack.set(Some(stack));
        self.return_to_host();
        result
    }

    /// From a host function, on the stack that is running.
    #[inline(never)]
    fn enter_again<T>(&self, cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<T, Failure>) -> Result<T> {
        // The function may have used the stack up, or gone on to another one.
        if !(cx.stack.limit..cx.stack.base).contains(&Stack::pointer()) {
            let thrown = cx.stack_overflow();
            cx.take_thrown(thrown);
            return Err(Error::of_kind(ErrorKind::StackLimit, "stack level too deep"));
        }
        let state = self.state();
        let result = state.meter.resume_for(|| self.attempt(cx, work));
        state.suspension.retry_pause(cx);
        result
    }

    /// What is left to do on the host's stack, after an outermost call.
    #[inline]
    pub(crate) fn return_to_host(&self) {
        let state = self.state();
        if let Some(panic) = state.shield.panic.take() {
            self.cx().interrupter.withdraw(Request::Interrupt);
            resume_unwind(panic);
        }
        state.objects.drop_dead();
    }

    #[inline(always)]
    fn attempt<T>(&self, cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<T, Failure>) -> Result<T> {
        let outcome = cx.check_halt().map_err(Failure::from).and_then(|()| work(cx));
        let result = outcome.map_err(|failure| self.catch(cx, failure));
        let Some(halt) = cx.halted() else { return result };
        Err(halt_error(cx, halt))
    }

    #[inline]
    pub(crate) fn run_outermost<T>(&self, cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<T, Failure>) -> Result<T> {
        let state = self.state();
        state.limits.start(cx);
        let metering = Metering::start(cx, state);
        let result = catch_unwind(AssertUnwindSafe(|| self.attempt(cx, work))).unwrap_or_else(|panic| {
            state.shield.hold(panic);
            let thrown = cx.halt(Halt::Panic);
            cx.take_thrown(thrown);
            Err(halt_error(cx, Halt::Panic))
        });
        if state.host_calls.get() > 0 {
            hosting::run_others_until(cx, || state.host_calls.get() == 0);
        }
        let has_memory_limit = metering.is_some();
        drop(metering);
        state.limits.stop(cx, has_memory_limit);
        let Some(halt) = cx.halted() else { return result };
        let error = halt_error(cx, halt);
        hosting::recover(cx);
        if halt == Halt::Memory {
            cx.release_after_exhaustion();
        }
        Err(error)
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: the state lives as long as the context.
        if unsafe { self.state.as_ref() }.suspension.is_suspended() {
            // Its future was leaked, with stacks that can neither run again nor be freed.
            return;
        }
        let state = self.state();
        // SAFETY: only the owner is dropped, and nothing is running in it.
        let mut cx = unsafe { Box::from_raw(self.cx.as_ptr()) };
        if let Some(mut stack) = state.stack.take() {
            corosensei::on_stack(&mut stack, || hosting::shut_down(&mut cx));
        }
        state.jit.take();
        drop(state.objects.take_all());
    }
}

impl std::fmt::Debug for Vm {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Vm").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use lazuli_interp::{Block, Cx, Result, Value, methods};

    use crate::{ErrorKind, JitOptions, Vm};

    #[methods("Kernel")]
    impl Faulty {
        #[method]
        fn fail_at(cx: &mut Cx, _: Value, round: i64, block: Block) -> Result<Value> {
            assert!(round != 500, "round {round}");
            cx.yield_to(block, &[])
        }

        #[method(pure)]
        fn fail_purely(_: &Cx, this: Value) -> Value {
            assert!(this != Value::fixnum(500), "purely");
            this
        }
    }

    #[test]
    fn a_panic_in_a_builtin_ends_the_script_and_not_the_host() {
        for builder in [Vm::builder().no_jit(), Vm::builder().jit(JitOptions { threads: 0, ..JitOptions::default() })] {
            let vm = builder.build().unwrap();
            vm.cx().define_builtins(Faulty::METHODS);
            for (source, message) in [
                ("def work(n) = fail_at(0) { fail_at(n) {} }; 1000.times { work(it) rescue nil }", "round 500"),
                ("Thread.new { Enumerator.new { fail_at(500) {} }.next }.join", "round 500"),
                ("def work(n) = n.fail_purely; 1000.times { work(it) }", "purely"),
            ] {
                let error = vm.eval::<()>(source).unwrap_err();
                assert_eq!(
                    (error.kind(), error.message()),
                    (ErrorKind::Internal, &*format!("internal error in Lazuli: {message}"))
                );
                assert_eq!(vm.eval::<i64>("[1, 2].sum { fail_at(0) { 3 } }").unwrap(), 6);
            }
        }
    }
}

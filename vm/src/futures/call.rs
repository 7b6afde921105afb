//! The future of one call, which runs the VM's main stack as a coroutine.
//!
//! That coroutine is suspended from whichever fiber is running, and may go on on another native thread. So nothing on any
//! of the VM's stacks may belong to a thread then:
//!
//! - A plain host function may hold anything, and so may a C extension. The VM is not suspended while a host function has
//!   called back into Ruby, nor once it has loaded an extension.
//! - What ties a call to its thread is undone at the end of each poll, out here: the meter, the profiler's timer, and the
//!   clock of the CPU time limit.
//! - The compiler takes the address of a thread-local to be constant within a function. So code that can be suspended
//!   reaches one, `errno` included, only through a function that is never inlined.

use std::cell::{Cell, OnceCell};
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use lazuli_cfuncs::awaiting::{self, Idle};
use lazuli_cfuncs::foreign;
use lazuli_interp::Cx;
use lazuli_interp::halt::Request;
use lazuli_profiler::Profiler;

use super::reactor::Link;
use crate::meter::{self, Running};
use crate::vm::State;
use crate::{Result, Value, Vm};

const DEFAULT_SLICE: Duration = Duration::from_millis(1);

/// Why the VM has been suspended.
#[derive(Clone, Copy)]
enum Stop {
    SliceIsOver,
    Idle(Idle),
}

/// What a VM keeps for its async calls.
#[derive(Default)]
pub(crate) struct Suspension {
    /// That of the call under way.
    yielder: Cell<Option<NonNull<Yielder<(), Stop>>>>,
    slice: Cell<Option<Duration>>,
    /// The slice has ended below a host function.
    is_overdue: Cell<bool>,
    link: OnceCell<Arc<Link>>,
}

impl Suspension {
    pub(super) fn set_slice(&self, slice: Duration) {
        self.slice.set(Some(slice));
        self.link.get().inspect(|link| link.forget_slice());
    }

    fn link(&self) -> &Arc<Link> {
        self.link.get().expect("the first async call has made it")
    }

    #[inline]
    fn start_slice(&self) {
        self.link().ring_after_slice(self.slice.get().unwrap_or(DEFAULT_SLICE));
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.link.get().is_some_and(|link| link.is_suspended())
    }

    /// To be called as Ruby returns to a host function, which may be about to return too.
    #[inline]
    pub(crate) fn retry_pause(&self, cx: &Cx) {
        if self.is_overdue.get() {
            self.is_overdue.set(false);
            cx.interrupter.request_pause();
        }
    }
}

/// Gives the native thread back to the executor, if that is safe. A halt is never held up.
fn suspend(cx: &Cx, stop: Stop) -> bool {
    let state = cx.state::<State>();
    let Some(yielder) = state.suspension.yielder.get() else { return false };
    if state.host_calls.get() > 0 || foreign::has_extensions(cx) || cx.interrupter.wants_halt() {
        return false;
    }
    // SAFETY: the yielder is on the main stack for as long as it is named here, and the VM runs only inside its coroutine.
    unsafe { yielder.as_ref() }.suspend(stop);
    true
}

fn end_slice(cx: &Cx) {
    let suspension = &cx.state::<State>().suspension;
    if suspension.yielder.get().is_some() && !suspend(cx, Stop::SliceIsOver) {
        suspension.is_overdue.set(true);
        suspension.start_slice();
    }
}

pub(super) struct Call<'vm> {
    vm: &'vm Vm,
    state: &'vm State,
    /// It is gone once the call has ended.
    coroutine: Option<Coroutine<(), Stop, Result<Value>>>,
    stop: Option<Stop>,
    metered: Running,
    cpu_time_left: Option<Duration>,
}

// SAFETY: it has the only borrow of a VM, which is `Send` as its work is, and the module's rules hold for the stacks.
unsafe impl Send for Call<'_> {}

impl<'vm> Call<'vm> {
    /// `work` may only use the synchronous API, with types that are Lazuli's own.
    #[inline]
    pub(super) fn new(vm: &'vm mut Vm, work: impl FnOnce(&Vm) -> Result<Value> + Send + 'vm) -> Result<Call<'vm>> {
        let vm = &*vm;
        let state = vm.state();
        if state.suspension.link.get().is_none() {
            _ = state.suspension.link.set(Link::new(vm.cx())?);
        }
        let mut context = vm.cx;
        let run = move |yielder: &Yielder<(), Stop>, ()| {
            // SAFETY: the context is alive, and the future looks at it only while this stack waits.
            let cx = unsafe { context.as_mut() };
            cx.hooks.pause = end_slice;
            state.suspension.yielder.set(Some(yielder.into()));
            awaiting::set_executor(cx, Some(|cx, idle| suspend(cx, Stop::Idle(idle))));
            let result = vm.run_outermost(cx, |_| Ok(work(vm)?));
            awaiting::set_executor(cx, None);
            state.suspension.yielder.set(None);
            result
        };
        let stack = state.stack.take().expect("no call is running in a VM that is borrowed uniquely");
        // SAFETY: what `run` borrows outlives the future. If that is leaked, the coroutine never runs again.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, run) };
        Ok(Call { vm, state, coroutine: Some(coroutine), stop: None, metered: None, cpu_time_left: None })
    }

    /// Runs the VM on this native thread, until it stops or the call ends.
    #[inline]
    fn resume(&mut self) -> CoroutineResult<Stop, Result<Value>> {
        let (state, link) = (self.state, self.state.suspension.link());
        let mut coroutine = self.coroutine.take().expect("a call is not polled after its end");
        state.shield.set_up(false);
        let cx = self.vm.cx();
        let stop = self.stop.take();
        if let Some(stop) = stop {
            link.end_suspension(if let Stop::Idle(idle) = stop { idle.descriptors } else { [None; 2] });
            state.limits.resume(self.cpu_time_left);
        }
        // The scheduler itself tells the profiler of the time that it is idle.
        if cx.profiler.get().is_some() && !matches!(stop, Some(Stop::Idle(_))) {
            Profiler::of(cx).enter();
        }
        state.suspension.is_overdue.set(false);
        cx.interrupter.withdraw_pause();
        state.suspension.start_slice();

        let outer = meter::replace_running(self.metered);
        let outcome = coroutine.resume(());
        self.metered = meter::replace_running(outer);

        let cx = self.vm.cx();
        if cx.profiler.get().is_some() && !matches!(outcome, CoroutineResult::Yield(Stop::Idle(_))) {
            Profiler::of(cx).leave();
        }
        link.cancel_ring();
        match outcome {
            CoroutineResult::Yield(stop) => {
                (self.coroutine, self.stop) = (Some(coroutine), Some(stop));
                self.cpu_time_left = state.limits.suspend(cx);
                link.begin_suspension();
                state.shield.set_up(true);
            }
            CoroutineResult::Return(_) => state.stack.set(Some(coroutine.into_stack())),
        }
        outcome
    }
}

impl Future for Call<'_> {
    type Output = Result<Value>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<Result<Value>> {
        match self.resume() {
            CoroutineResult::Yield(Stop::SliceIsOver) => task.waker().wake_by_ref(),
            CoroutineResult::Yield(Stop::Idle(idle)) => self.state.suspension.link().wake_after(idle, task.waker()),
            CoroutineResult::Return(result) => {
                self.vm.return_to_host();
                return Poll::Ready(result);
            }
        }
        Poll::Pending
    }
}

impl Call<'_> {
    /// Compiled frames cannot be unwound, so the script is halted, and runs to its end without a stop.
    #[cold]
    fn cancel(&mut self) {
        let interrupter = self.state.suspension.link().interrupter();
        while self.coroutine.is_some() {
            interrupter.request_halt(Request::CallInterrupt);
            self.resume();
        }
        interrupter.withdraw(Request::CallInterrupt);
        // A second panic would abort the process.
        if std::thread::panicking() {
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.vm.return_to_host()));
        } else {
            self.vm.return_to_host();
        }
    }
}

impl Drop for Call<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.coroutine.is_some() {
            self.cancel();
        }
    }
}

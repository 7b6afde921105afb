//! Counts all that a VM takes from Rust's allocator, whichever builtin asks.
//!
//! Memory goes back and forth between a VM and its host, so a sum over the VM's life would drift. Each call counts from
//! zero instead, and errs towards too little: all that is freed counts, but not what the host or the compiler takes.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

use lazuli_interp::Cx;
use lazuli_interp::halt::Request;

use crate::vm::State;

/// An allocator with which [`Builder::memory_limit`](crate::Builder::memory_limit) covers every builtin's scratch memory.
///
/// Without it, a builtin that can take much more than its arguments has to ask the limit first, as those of Lazuli do.
/// With it, one that did not is stopped too, at its next step. Allocating never fails because of it.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: lazuli::Metered<std::alloc::System> = lazuli::Metered(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug, Default)]
pub struct Metered<A>(pub A);

#[derive(Default)]
pub(crate) struct Meter {
    /// The bytes that this call has taken and not given back.
    taken: Cell<usize>,
    /// The VM's memory limit, or zero.
    pub limit: Cell<usize>,
    /// While a host function runs.
    is_paused: Cell<bool>,
}

pub(crate) type Running = Option<(NonNull<Cx>, NonNull<State>)>;

thread_local! {
    /// The VM with a memory limit that this thread is running.
    static RUNNING: Cell<Running> = const { Cell::new(None) };
}

/// An async call may go on on another thread, so no caller may keep the address of the thread-local.
#[inline(never)]
pub(crate) fn replace_running(running: Running) -> Running {
    RUNNING.replace(running)
}

/// It is never inlined, for the same reason.
#[inline(never)]
fn count(taken: usize, freed: usize) {
    let Some((cx, state)) = RUNNING.get() else { return };
    // SAFETY: a VM is named here only during its call on this thread.
    let (cx, state) = unsafe { (cx.as_ref(), state.as_ref()) };
    let meter = &state.meter;
    meter.taken.update(|sum| sum.saturating_sub(freed.saturating_sub(taken)));
    // A compiler thread frees what the VM's makes for it.
    let is_own = || {
        !meter.is_paused.get() && !state.shield.is_up() && !lazuli_jit::Jit::of(cx).is_some_and(|it| it.is_compiling())
    };
    if taken > freed && is_own() {
        meter.taken.update(|sum| sum.saturating_add(taken - freed));
        if meter.taken.get() > meter.limit.get() {
            judge(cx, meter);
        }
    }
}

/// What the heap knows of is left to the collector, since it may be garbage. A Vec may have twice the room that it uses.
#[cold]
fn judge(cx: &Cx, meter: &Meter) {
    let unknown = cx.heap.external_bytes().map_or(0, |known| meter.taken.get().saturating_sub(known));
    if unknown / 2 > meter.limit.get() && cx.profiler.get().is_none() && !cx.interrupter.wants_halt() {
        cx.interrupter.request_halt(Request::Memory);
    }
}

// SAFETY: all is left to `A`, and counting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(memory, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: the caller's promise.
        unsafe { self.0.realloc(memory, layout, size) }
    }
}

/// Counts until it is dropped.
pub(crate) struct Metering(Running);

impl Metering {
    /// For an outermost call.
    #[inline]
    pub(crate) fn start(cx: &Cx, state: &State) -> Option<Metering> {
        if state.meter.limit.get() == 0 {
            return None;
        }
        state.meter.taken.set(0);
        Some(Metering(replace_running(Some((cx.into(), state.into())))))
    }
}

impl Drop for Metering {
    #[inline]
    fn drop(&mut self) {
        replace_running(self.0);
    }
}

impl Meter {
    /// For a host function, which must not unwind. What it has kept of its calls into the VM is the host's too.
    #[inline]
    pub(crate) fn pause_for<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.taken.get();
        self.is_paused.set(true);
        let result = work();
        self.is_paused.set(false);
        self.taken.update(|sum| sum.min(before));
        result
    }

    /// For a host function's call into the VM.
    #[inline]
    pub(crate) fn resume_for<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_paused = self.is_paused.replace(false);
        let result = work();
        self.is_paused.set(was_paused);
        result
    }
}

#[cfg(test)]
mod tests {
    use lazuli_interp::{Cx, Result, Value, methods};

    use super::Metered;
    use crate::{ErrorKind, Vm};

    #[global_allocator]
    static ALLOCATOR: Metered<std::alloc::System> = Metered(std::alloc::System);

    #[methods("Kernel")]
    impl Careless {
        /// It looks for a halt, as any long builtin does, but never asks about memory.
        #[method]
        fn hoard(cx: &mut Cx, _: Value, mebibytes: i64) -> Result<usize> {
            let mut pieces = Vec::new();
            for _ in 0..mebibytes {
                cx.check_halt()?;
                pieces.push(vec![1_u8; 1 << 20]);
            }
            Ok(std::hint::black_box(pieces).len())
        }
    }

    #[test]
    fn memory_that_no_builtin_reports_ends_the_call() {
        let vm = Vm::builder().memory_limit(8 << 20).build().unwrap();
        vm.cx().define_builtins(Careless::METHODS);
        assert_eq!(vm.eval::<usize>("hoard(200)").unwrap_err().kind(), ErrorKind::MemoryLimit);
        assert_eq!(vm.eval::<usize>("20.times.sum { hoard(4) }").unwrap(), 80);
    }
}

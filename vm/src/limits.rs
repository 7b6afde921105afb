//! Limits on time, and interrupts.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lazuli_interp::halt::{Halt, Request};
use lazuli_interp::{Cx, Interrupter};
use parking_lot::Mutex;

use crate::watchdog::{Alarm, CpuDeadline, Deadlines};
use crate::{Error, ErrorKind, Result, Vm};

/// Stops a VM from any thread.
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// let handle = vm.interrupt_handle();
/// std::thread::spawn(move || handle.interrupt());
/// assert_eq!(vm.eval::<()>("sleep").unwrap_err().kind(), lazuli::ErrorKind::Interrupted);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone)]
pub struct InterruptHandle {
    interrupter: Interrupter,
    /// For one from [`Vm::interruptible`].
    span: Option<Arc<Mutex<Span>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    Open,
    Interrupted,
    Closed,
}

impl InterruptHandle {
    /// Ends the call that is running with [`ErrorKind::Interrupted`], or the next one if none is. It does nothing once
    /// the VM is gone, or the [`Vm::interruptible`] that it is from has returned. See [`InterruptHandle`] for an example.
    pub fn interrupt(&self) {
        let Some(span) = &self.span else { return self.interrupter.request_halt(Request::Interrupt) };
        let mut span = span.lock();
        if *span == Span::Open {
            *span = Span::Interrupted;
            self.interrupter.request_halt(Request::CallInterrupt);
        }
    }
}

/// Closes a span, on a panic too.
struct Closing<'a> {
    limits: &'a Limits,
    interrupter: Interrupter,
    span: Arc<Mutex<Span>>,
}

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        *self.span.lock() = Span::Closed;
        self.limits.spans.borrow_mut().retain(|it| !Arc::ptr_eq(it, &self.span));
        self.interrupter.withdraw(Request::CallInterrupt);
        self.limits.repeat_interrupts(&self.interrupter);
    }
}

impl std::fmt::Debug for InterruptHandle {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("InterruptHandle").finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Limits {
    time: Cell<Option<Duration>>,
    cpu_time: Cell<Option<Duration>>,
    deadline: Cell<Option<Instant>>,
    alarm: OnceCell<Arc<Alarm>>,
    /// Those of the calls of `Vm::interruptible` that have not returned.
    spans: RefCell<Vec<Arc<Mutex<Span>>>>,
    is_running: Cell<bool>,
    /// The bytes that the conversion under way has made on the host's heap.
    pub converted: Cell<usize>,
}

impl Limits {
    /// To be called as the outermost call starts.
    #[inline]
    pub(crate) fn start(&self, cx: &Cx) {
        self.is_running.set(true);
        self.alarm.get().inspect(|alarm| self.arm(cx, alarm));
        self.repeat_interrupts(&cx.interrupter);
    }

    /// The end of a halt clears all requests, but a span stays interrupted.
    #[inline]
    fn repeat_interrupts(&self, interrupter: &Interrupter) {
        if self.spans.borrow().iter().any(|span| *span.lock() == Span::Interrupted) {
            interrupter.request_halt(Request::CallInterrupt);
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.is_running.get()
    }

    fn arm(&self, cx: &Cx, alarm: &Alarm) {
        let now = Instant::now();
        let wall = self.time.get().and_then(|it| now.checked_add(it)).into_iter().chain(self.deadline.get()).min();
        cx.halting.deadline.set(wall);
        cx.halting.cpu_time_limit.set(self.cpu_time.get());
        if wall.is_some_and(|deadline| deadline <= now) {
            return cx.interrupter.request_halt(Request::Time);
        }
        alarm.set(Deadlines { wall, cpu: self.cpu_time.get().map(CpuDeadline::after) });
    }

    /// Stops the CPU's clock, since the native thread goes on to other work. It gives the time that is left.
    #[inline]
    pub(crate) fn suspend(&self, cx: &Cx) -> Option<Duration> {
        let alarm = self.cpu_time.get().and(self.alarm.get())?;
        let deadlines = alarm.clear();
        alarm.set(Deadlines { cpu: None, ..deadlines });
        let left = deadlines.cpu?.left();
        if left.is_zero() {
            cx.interrupter.request_halt(Request::Time);
        }
        Some(left)
    }

    /// Starts the clock of this native thread, with what `suspend` gave.
    #[inline]
    pub(crate) fn resume(&self, cpu_time_left: Option<Duration>) {
        if let (Some(left), Some(alarm)) = (cpu_time_left, self.alarm.get()) {
            alarm.set(Deadlines { cpu: Some(CpuDeadline::after(left)), ..alarm.clear() });
        }
    }

    /// To be called as the outermost call ends. One that has passed a limit since its last poll fails here.
    #[inline]
    pub(crate) fn stop(&self, cx: &mut Cx, has_memory_limit: bool) {
        self.is_running.set(false);
        if has_memory_limit || self.alarm.get().is_some() {
            self.judge(cx);
        }
    }

    fn judge(&self, cx: &mut Cx) {
        let is_late =
            self.alarm.get().is_some_and(|alarm| alarm.clear().is_past() || cx.interrupter.has_request(Request::Time));
        let outcome = match () {
            _ if cx.halted().is_some() => Ok(()),
            _ if cx.interrupter.has_request(Request::Memory) => Err(cx.halt(Halt::Memory)),
            _ if is_late => Err(cx.halt(Halt::Time)),
            _ if cx.heap.is_over_limit() && cx.heap.max_bytes().is_some() => cx.check_memory(),
            _ => Ok(()),
        };
        if let Err(thrown) = outcome {
            cx.take_thrown(thrown);
        }
    }
}

impl Vm {
    /// Limits how long each call from the host may take, on the wall clock. `None` lifts the limit.
    ///
    /// What host functions call in their turn counts towards the outermost call. If a host function sets a limit, the
    /// time starts anew. It fails only if the system cannot start the thread that watches deadlines.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.set_time_limit(Some(std::time::Duration::from_millis(5)))?;
    /// assert_eq!(vm.eval::<()>("loop {}").unwrap_err().kind(), lazuli::ErrorKind::TimeLimit);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_time_limit(&self, limit: Option<Duration>) -> Result<()> {
        self.state().limits.time.set(limit);
        self.watch_time(limit.is_some())
    }

    /// Limits the CPU time of each call from the host, as [`Vm::set_time_limit`] does the time on the clock.
    ///
    /// It is that of the calling thread, host functions included. So a script is charged neither for waiting nor for a
    /// busy machine. The error's kind is [`ErrorKind::TimeLimit`].
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.set_cpu_time_limit(Some(std::time::Duration::from_millis(50)))?;
    /// vm.eval::<()>("sleep 0.1")?;
    /// assert_eq!(vm.eval::<()>("loop {}").unwrap_err().kind(), lazuli::ErrorKind::TimeLimit);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_cpu_time_limit(&self, limit: Option<Duration>) -> Result<()> {
        self.state().limits.cpu_time.set(limit);
        self.watch_time(limit.is_some())
    }

    /// Sets a moment after which no Ruby runs, however many calls come before it. `None` lifts it.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.set_deadline(Some(std::time::Instant::now()))?;
    /// assert_eq!(vm.eval::<()>("1").unwrap_err().kind(), lazuli::ErrorKind::TimeLimit);
    /// vm.set_deadline(None)?;
    /// assert_eq!(vm.eval::<i64>("1")?, 1);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_deadline(&self, deadline: Option<Instant>) -> Result<()> {
        self.state().limits.deadline.set(deadline);
        self.watch_time(deadline.is_some())
    }

    /// A handle with which other threads can stop this VM. See [`InterruptHandle`] for an example.
    pub fn interrupt_handle(&self) -> InterruptHandle {
        InterruptHandle { interrupter: self.cx().interrupter.clone(), span: None }
    }

    /// Runs `work` with a handle that ends the calls which it makes, and no later ones.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let late = vm.interruptible(|handle| {
    ///     let canceller = handle.clone();
    ///     std::thread::spawn(move || canceller.interrupt());
    ///     assert_eq!(vm.eval::<()>("sleep").unwrap_err().kind(), lazuli::ErrorKind::Interrupted);
    ///     handle
    /// });
    /// late.interrupt();
    /// assert_eq!(vm.eval::<i64>("1 + 1")?, 2);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn interruptible<T>(&self, work: impl FnOnce(InterruptHandle) -> T) -> T {
        let (limits, interrupter) = (&self.state().limits, self.cx().interrupter.clone());
        let span = Arc::new(Mutex::new(Span::Open));
        limits.spans.borrow_mut().push(span.clone());
        let handle = InterruptHandle { interrupter: interrupter.clone(), span: Some(span.clone()) };
        let _closing = Closing { limits, interrupter, span };
        work(handle)
    }

    fn watch_time(&self, is_needed: bool) -> Result<()> {
        let (limits, cx) = (&self.state().limits, self.cx());
        if is_needed && limits.alarm.get().is_none() {
            _ = limits.alarm.set(Alarm::new(&cx.interrupter)?);
        }
        if limits.is_running.get() {
            limits.start(cx);
        }
        Ok(())
    }

    /// Counts memory that a conversion takes. An Array that holds another many times is small only in Ruby.
    #[inline]
    pub(crate) fn charge(&self, bytes: usize) -> Result<()> {
        let limits = &self.state().limits;
        limits.converted.update(|sum| sum.saturating_add(bytes));
        match self.cx().heap.max_bytes() {
            Some(limit) if limits.converted.get() > limit => {
                Err(Error::of_kind(ErrorKind::MemoryLimit, "the value is too large to convert"))
            }
            _ => Ok(()),
        }
    }
}

//! Halting: how a host's limits end a script.
//!
//! A halt is a state of the VM, not an exception. It unwinds like a jump, but a script's handlers refuse to start, and
//! every poll unwinds again until the host ends the state. The core library's own `ensure` clauses do run, with a
//! few polls of grace, so that its locks and counts are left in order.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use lazuli_text::Pace;

use crate::backtrace::{Activation, Backtrace};
use crate::error::Destination;
use crate::pause::PAUSE;
use crate::{Code, Core, Cx, Gc, Interrupter, Result, Thrown, Value};

/// How many polls one clean-up of the core library may pass.
const GRACE: u32 = 100;
/// How many clean-ups may start deeper than the one before, as those do that call each other without end.
const MOST_NESTED_CLEANUPS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Halt {
    Interrupt,
    Time,
    Memory,
    Stack,
    /// `exit!`, with its status.
    Exit(i32),
    /// A function of the host has panicked.
    Panic,
    /// Lazuli's own code has panicked. [`Cx::fault`] has the message.
    Fault,
    /// Threads have to end for the host to go on.
    Threads,
}

/// The reasons for which another thread can ask for a halt.
#[derive(Clone, Copy)]
pub enum Request {
    Interrupt = 1,
    Time = 2,
    /// An interrupt that its host withdraws if it comes too late.
    CallInterrupt = 8,
    /// For code that cannot unwind, such as an allocator.
    Memory = 16,
}

/// The bit among the requests that is set while the VM is halting.
const UNDER_WAY: u8 = 4;

#[derive(Default)]
pub(crate) struct Requests {
    pub(crate) bits: AtomicU8,
    sleeper: (Mutex<()>, Condvar),
    listener: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Default)]
pub struct Halting {
    /// Whether the VM runs inside a host, which may ask for a halt at any time.
    pub is_possible: bool,
    /// The bytes of native stack that each fiber may use. With it, an overflow is a halt and not an exception.
    pub stack_limit: Option<usize>,
    /// The call fails if it ends later than this, or takes more CPU time than that.
    pub deadline: Cell<Option<Instant>>,
    pub cpu_time_limit: Cell<Option<Duration>>,
    reason: Option<Halt>,
    pub(crate) backtrace: Option<Gc<Backtrace>>,
    grace: u32,
    /// The base of its stack, and the stack pointer.
    last_cleanup: (usize, usize),
    nested_cleanups: u32,
    fault: String,
}

/// Work that meets one of these gives up with any error, and its caller's `check_pace` turns that into the halt.
#[derive(Clone)]
pub struct HostLimits {
    interrupter: Interrupter,
    pub most_bytes: usize,
}

impl HostLimits {
    pub fn pace(&self) -> Pace<'_> {
        Pace(Some((&self.interrupter.requests.bits, &self.interrupter)))
    }

    pub fn report_too_large(&self) {
        self.interrupter.request_halt(Request::Memory);
    }
}

impl Interrupter {
    pub fn request_halt(&self, request: Request) {
        self.requests.bits.fetch_or(request as u8, SeqCst);
        self.alarm.store(usize::MAX, SeqCst);
        drop(self.requests.sleeper.0.lock());
        self.requests.sleeper.1.notify_all();
        if let Some(listener) = self.requests.listener.get() {
            listener();
        }
    }

    /// Has `listener` called after each request, on the thread that makes it. A VM takes only one.
    pub fn on_halt_request(&self, listener: impl Fn() + Send + Sync + 'static) {
        _ = self.requests.listener.set(Box::new(listener));
    }

    pub fn withdraw(&self, request: Request) {
        self.requests.bits.fetch_and(!(request as u8), SeqCst);
    }

    #[inline]
    pub fn has_request(&self, request: Request) -> bool {
        self.requests.bits.load(SeqCst) & request as u8 != 0
    }

    /// Whether a halt is asked for or under way.
    #[inline]
    pub fn wants_halt(&self) -> bool {
        self.requests.bits.load(SeqCst) & !PAUSE != 0
    }

    /// Blocks this thread until a halt is wanted, or the time is over.
    pub fn sleep(&self, time: Option<Duration>) {
        let (lock, woken) = &self.requests.sleeper;
        let guard = lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(woken.wait_timeout_while(guard, time.unwrap_or(Duration::MAX), |()| !self.wants_halt()));
    }
}

impl Cx {
    /// Why the VM is halting, if it is.
    #[inline]
    pub fn halted(&self) -> Option<Halt> {
        self.halting.reason
    }

    /// Starts a halt, or goes on with the one that is under way.
    #[cold]
    pub fn halt(&mut self, reason: Halt) -> Thrown {
        if self.halting.reason.is_none() {
            self.halting.backtrace = Some(self.capture_backtrace());
        }
        self.halt_unseen(reason)
    }

    /// `halt`, with no look at the stack.
    fn halt_unseen(&mut self, reason: Halt) -> Thrown {
        if self.halting.reason.is_none() {
            self.halting.reason = Some(reason);
            self.interrupter.requests.bits.fetch_or(UNDER_WAY, SeqCst);
            self.interrupter.alarm.store(usize::MAX, SeqCst);
        }
        self.halting.grace = 0;
        self.jump(Destination::Kill, Value::NIL)
    }

    /// Runs a builtin's Rust. A panic cannot unwind through compiled code, so it ends here, as a halt.
    /// A pure one has a `placeholder` for its result.
    #[inline(always)]
    pub fn run_contained(
        &mut self,
        placeholder: Option<Value>,
        builtin: impl FnOnce(&mut Cx) -> Result<Value>,
    ) -> Value {
        match catch_unwind(AssertUnwindSafe(|| builtin(self))) {
            Ok(outcome) => Value::from_result(outcome),
            Err(panic) => self.halt_after(panic, placeholder),
        }
    }

    #[cold]
    #[inline(never)]
    fn halt_after(&mut self, panic: Box<dyn Any + Send>, placeholder: Option<Value>) -> Value {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        self.halting.fault = format!("internal error in Lazuli: {}", message.unwrap_or("a panic"));
        let Some(placeholder) = placeholder else { return Value::from_result(Err(self.halt(Halt::Fault))) };
        // Compiled code has saved no PC for this call, and does not test its result. The next poll unwinds.
        let thrown = self.halt_unseen(Halt::Fault);
        self.take_thrown(thrown);
        placeholder
    }

    /// What the last [`Halt::Fault`] was about.
    pub fn fault(&self) -> &str {
        &self.halting.fault
    }

    /// The part of a poll that neither collects nor runs Ruby. For any loop in Rust that a script can make long.
    #[inline]
    pub fn check_halt(&mut self) -> Result<()> {
        if self.interrupter.requests.bits.load(Relaxed) == 0 { Ok(()) } else { self.halt_unless_cleaning_up() }
    }

    #[cold]
    fn halt_unless_cleaning_up(&mut self) -> Result<()> {
        self.pause_if_requested();
        if !self.interrupter.wants_halt() {
            return Ok(());
        }
        let is_library =
            |it| if let Activation::Ruby { code, .. } = it { Some(code.body.source.is_builtin) } else { None };
        if self.halting.grace > 0 && self.walk(is_library) == Some(true) {
            self.halting.grace -= 1;
            return Ok(());
        }
        Err(self.halt_as_requested())
    }

    /// Runs a computation that may be long, so that a halt can stop it.
    #[inline]
    pub fn paced<T>(&mut self, work: impl FnOnce(Pace) -> T) -> Result<T> {
        let pace = self.pace();
        let result = work(pace);
        if pace.is_stopped() { Err(self.halt_as_requested()) } else { Ok(result) }
    }

    /// For work that needs the context as well. Its result counts only if `check_pace` succeeds afterwards.
    #[inline]
    pub fn pace(&self) -> Pace<'_> {
        Pace(self.halting.is_possible.then_some((&self.interrupter.requests.bits, self)))
    }

    /// Fails if work under `pace` may have been cut short.
    #[inline]
    pub fn check_pace(&mut self) -> Result<()> {
        self.paced(|_| ())
    }

    /// Refuses work that cannot be stopped, if even the least that it will take is past the deadline.
    pub fn check_time_for(&mut self, least: Duration) -> Result<()> {
        let left = self.halting.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let most = left.into_iter().chain(self.halting.cpu_time_limit.get()).min();
        if most.is_some_and(|most| least > most) { Err(self.halt(Halt::Time)) } else { Ok(()) }
    }

    /// The memory limit, if it is a host's.
    pub fn host_memory_limit(&self) -> Option<usize> {
        if self.halting.is_possible { self.heap.max_bytes() } else { None }
    }

    /// For work that has no context. There are none unless the VM runs inside a host.
    pub fn host_limits(&self) -> Option<HostLimits> {
        let most_bytes = self.host_memory_limit().unwrap_or(usize::MAX);
        self.halting.is_possible.then(|| HostLimits { interrupter: self.interrupter.clone(), most_bytes })
    }

    /// For a computation that gave up because [`Interrupter::wants_halt`].
    #[cold]
    pub fn halt_as_requested(&mut self) -> Thrown {
        let limits = [(Request::Memory, Halt::Memory), (Request::Time, Halt::Time)];
        let reached = limits.into_iter().find(|&(request, _)| self.interrupter.has_request(request));
        self.halt(reached.map_or(Halt::Interrupt, |(_, halt)| halt))
    }

    /// To be called as a `rescue` or `ensure` clause of `code` starts.
    #[inline]
    pub(crate) fn admit_handler(&mut self, code: Code) -> Result<()> {
        match self.halting.reason {
            None => {}
            Some(_) if code.body.source.is_builtin => self.give_grace(),
            Some(reason) => return Err(self.halt(reason)),
        }
        Ok(())
    }

    #[cold]
    fn give_grace(&mut self) {
        let (halting, here) = (&mut self.halting, (self.stack.base, crate::Stack::pointer()));
        if halting.last_cleanup.0 == here.0 && here.1 < halting.last_cleanup.1 {
            if halting.nested_cleanups == MOST_NESTED_CLEANUPS {
                return;
            }
            halting.nested_cleanups += 1;
        }
        (halting.grace, halting.last_cleanup) = (GRACE, here);
    }

    /// Where the script was when the halt began.
    pub fn halt_backtrace(&self) -> Option<Gc<Backtrace>> {
        self.halting.backtrace
    }

    /// Lets Ruby run again.
    pub fn end_halt(&mut self) {
        (self.halting.reason, self.halting.backtrace, self.halting.grace) = (None, None, 0);
        (self.halting.last_cleanup, self.halting.nested_cleanups) = ((0, 0), 0);
        (self.thrown, self.current_error) = (Value::NIL, Value::NIL);
        self.interrupter.requests.bits.store(0, SeqCst);
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Thrown {
        match self.halting.stack_limit {
            Some(_) => self.halt(Halt::Stack),
            None => self.error(Core::SystemStackError, "stack level too deep"),
        }
    }
}

//! Deadlines and interrupts.
//!
//! One thread for the whole process, started on demand, sleeps until the earliest deadline. A VM wakes it only for a
//! deadline before that one, so that a stream of short calls takes no lock that VMs share.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

use lazuli_interp::halt::Request;
use lazuli_interp::{Cx, Interrupter};
use parking_lot::{Condvar, Mutex};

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
pub struct InterruptHandle(Interrupter);

impl InterruptHandle {
    /// Ends the call that is running with [`ErrorKind::Interrupted`], or the next one if none is. It does nothing once
    /// the VM is gone. See [`InterruptHandle`] for an example.
    pub fn interrupt(&self) {
        self.0.request_halt(Request::Interrupt);
    }
}

impl std::fmt::Debug for InterruptHandle {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("InterruptHandle").finish_non_exhaustive()
    }
}

/// One VM's deadline. It is rung under the lock, so never after it has been cleared.
struct Alarm {
    deadline: Mutex<Option<Instant>>,
    interrupter: Interrupter,
}

struct Watchdog {
    /// None until the thread has started.
    alarms: Mutex<Option<Vec<Weak<Alarm>>>>,
    woken: Condvar,
    epoch: Instant,
    /// When it will look again, in nanoseconds since `epoch`.
    next_look: AtomicU64,
}

static WATCHDOG: LazyLock<Watchdog> = LazyLock::new(|| Watchdog {
    alarms: Mutex::new(None),
    woken: Condvar::new(),
    epoch: Instant::now(),
    next_look: AtomicU64::new(u64::MAX),
});

impl Watchdog {
    fn nanoseconds(&self, time: Instant) -> u64 {
        time.saturating_duration_since(self.epoch).as_nanos().try_into().unwrap_or(u64::MAX)
    }

    fn watch(&'static self, interrupter: &Interrupter) -> std::io::Result<Arc<Alarm>> {
        let mut alarms = self.alarms.lock();
        if alarms.is_none() {
            std::thread::Builder::new().name("lazuli-deadline".into()).stack_size(128 << 10).spawn(|| self.serve())?;
        }
        let alarms = alarms.get_or_insert_default();
        if alarms.len() == alarms.capacity() {
            alarms.retain(|it| it.strong_count() > 0);
        }
        let alarm = Arc::new(Alarm { deadline: Mutex::new(None), interrupter: interrupter.clone() });
        alarms.push(Arc::downgrade(&alarm));
        Ok(alarm)
    }

    fn serve(&self) {
        let mut alarms = self.alarms.lock();
        loop {
            // From here on, a VM that sets a deadline waits for the lock and wakes this thread again.
            self.next_look.store(u64::MAX, SeqCst);
            let now = Instant::now();
            let pending = alarms.iter().flatten().filter_map(Weak::upgrade).filter_map(|alarm| {
                let mut deadline = alarm.deadline.lock();
                deadline.take_if(|it| *it <= now).inspect(|_| alarm.interrupter.request_halt(Request::Time));
                *deadline
            });
            match pending.min() {
                Some(earliest) => {
                    self.next_look.store(self.nanoseconds(earliest), SeqCst);
                    self.woken.wait_until(&mut alarms, earliest);
                }
                None => self.woken.wait(&mut alarms),
            }
        }
    }

    fn set(&self, alarm: &Alarm, deadline: Instant) {
        *alarm.deadline.lock() = Some(deadline);
        if self.nanoseconds(deadline) < self.next_look.load(SeqCst) {
            let _alarms = self.alarms.lock();
            self.woken.notify_one();
        }
    }
}

#[derive(Default)]
pub(crate) struct Limits {
    time: Cell<Option<Duration>>,
    deadline: Cell<Option<Instant>>,
    alarm: OnceCell<Arc<Alarm>>,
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
    }

    pub(crate) fn is_running(&self) -> bool {
        self.is_running.get()
    }

    fn arm(&self, cx: &Cx, alarm: &Alarm) {
        let now = Instant::now();
        match self.time.get().and_then(|it| now.checked_add(it)).into_iter().chain(self.deadline.get()).min() {
            Some(deadline) if deadline <= now => cx.interrupter.request_halt(Request::Time),
            Some(deadline) => WATCHDOG.set(alarm, deadline),
            None => *alarm.deadline.lock() = None,
        }
    }

    #[inline]
    pub(crate) fn stop(&self, cx: &Cx) {
        self.is_running.set(false);
        if let Some(alarm) = self.alarm.get() {
            *alarm.deadline.lock() = None;
            cx.interrupter.withdraw(Request::Time);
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
        InterruptHandle(self.cx().interrupter.clone())
    }

    fn watch_time(&self, is_needed: bool) -> Result<()> {
        let (limits, cx) = (&self.state().limits, self.cx());
        if is_needed && limits.alarm.get().is_none() {
            _ = limits.alarm.set(WATCHDOG.watch(&cx.interrupter)?);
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

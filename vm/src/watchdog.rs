//! One thread for the whole process, started on demand, which sleeps until the earliest deadline. It ends once there
//! has long been none.
//!
//! A VM wakes it only for a deadline before that one, so that a stream of short calls takes no lock that VMs share.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

use lazuli_interp::Interrupter;
use lazuli_interp::halt::Request;
use parking_lot::{Condvar, Mutex};

/// A call that waits with next to no CPU time left is looked at no more often.
const LEAST_CPU_STEP: Duration = Duration::from_millis(1);
const IDLE_TIME: Duration = Duration::from_secs(2);

/// The CPU time at which a thread's call is over.
#[derive(Clone, Copy)]
pub(crate) struct CpuDeadline {
    clock: libc::clockid_t,
    end: Duration,
}

impl CpuDeadline {
    /// For this thread.
    pub(crate) fn after(limit: Duration) -> CpuDeadline {
        let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: the thread is alive, and the call writes only the clock.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        CpuDeadline { clock, end: read_clock(clock).saturating_add(limit) }
    }

    pub(crate) fn left(self) -> Duration {
        self.end.saturating_sub(read_clock(self.clock))
    }
}

fn read_clock(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only the time.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Deadlines {
    pub wall: Option<Instant>,
    pub cpu: Option<CpuDeadline>,
}

impl Deadlines {
    pub(crate) fn is_past(self) -> bool {
        self.wall.is_some_and(|it| it <= Instant::now()) || self.cpu.is_some_and(|it| it.left().is_zero())
    }

    /// The soonest that one can pass, since CPU time runs no faster than the clock.
    fn next_look(self) -> Option<Instant> {
        let cpu = self.cpu.and_then(|it| Instant::now().checked_add(it.left().max(LEAST_CPU_STEP)));
        self.wall.into_iter().chain(cpu).min()
    }
}

/// One VM's deadlines. It is rung under the lock, so never after it has been cleared.
pub(crate) struct Alarm {
    deadlines: Mutex<Deadlines>,
    interrupter: Interrupter,
}

impl Alarm {
    /// It fails if the watchdog's thread cannot be started.
    pub(crate) fn new(interrupter: &Interrupter) -> std::io::Result<Arc<Alarm>> {
        WATCHDOG.watch(interrupter)
    }

    pub(crate) fn set(&self, deadlines: Deadlines) {
        *self.deadlines.lock() = deadlines;
        let is_earliest =
            deadlines.next_look().is_some_and(|it| WATCHDOG.nanoseconds(it) < WATCHDOG.next_look.load(SeqCst));
        // A call that nothing can watch must not run.
        if is_earliest && WATCHDOG.wake().is_err() {
            self.interrupter.request_halt(Request::Time);
        }
    }

    /// Gives those that it had, unless it has rung.
    pub(crate) fn clear(&self) -> Deadlines {
        std::mem::take(&mut self.deadlines.lock())
    }

    /// Rings if it is time, and tells when to look again.
    fn look(&self) -> Option<Instant> {
        let mut deadlines = self.deadlines.lock();
        if deadlines.is_past() {
            *deadlines = Deadlines::default();
            self.interrupter.request_halt(Request::Time);
        }
        deadlines.next_look()
    }
}

#[derive(Default)]
struct Watched {
    alarms: Vec<Weak<Alarm>>,
    has_thread: bool,
}

struct Watchdog {
    watched: Mutex<Watched>,
    woken: Condvar,
    epoch: Instant,
    /// When it will look again, in nanoseconds since `epoch`.
    next_look: AtomicU64,
}

static WATCHDOG: LazyLock<Watchdog> = LazyLock::new(|| Watchdog {
    watched: Mutex::default(),
    woken: Condvar::new(),
    epoch: Instant::now(),
    next_look: AtomicU64::new(u64::MAX),
});

impl Watchdog {
    fn nanoseconds(&self, time: Instant) -> u64 {
        time.saturating_duration_since(self.epoch).as_nanos().try_into().unwrap_or(u64::MAX)
    }

    fn wake(&'static self) -> std::io::Result<()> {
        let mut watched = self.watched.lock();
        if !watched.has_thread {
            std::thread::Builder::new().name("lazuli-deadline".into()).stack_size(128 << 10).spawn(|| self.serve())?;
            watched.has_thread = true;
        }
        self.woken.notify_one();
        Ok(())
    }

    fn watch(&'static self, interrupter: &Interrupter) -> std::io::Result<Arc<Alarm>> {
        if !self.watched.lock().has_thread {
            self.wake()?;
        }
        let alarms = &mut self.watched.lock().alarms;
        if alarms.len() == alarms.capacity() {
            alarms.retain(|it| it.strong_count() > 0);
        }
        let alarm = Arc::new(Alarm { deadlines: Mutex::default(), interrupter: interrupter.clone() });
        alarms.push(Arc::downgrade(&alarm));
        Ok(alarm)
    }

    fn serve(&self) {
        let (mut watched, mut has_been_idle) = (self.watched.lock(), false);
        loop {
            // From here on, a VM that sets a deadline waits for the lock and wakes this thread again.
            self.next_look.store(u64::MAX, SeqCst);
            let pending = watched.alarms.iter().filter_map(Weak::upgrade).filter_map(|alarm| alarm.look());
            match pending.min() {
                Some(earliest) => {
                    self.next_look.store(self.nanoseconds(earliest), SeqCst);
                    self.woken.wait_until(&mut watched, earliest);
                    has_been_idle = false;
                }
                None if has_been_idle => break,
                None => has_been_idle = self.woken.wait_for(&mut watched, IDLE_TIME).timed_out(),
            }
        }
        watched.has_thread = false;
    }
}

//! A timer that signals one thread, and that thread's clocks.
//!
//! It runs on the wall clock, since a timer on CPU time rings only at the kernel's ticks, often 250 a second. What a
//! sample weighs is read from the clocks instead.

use std::io;
use std::time::Duration;

use lazuli_linux::thread::Timer;

/// The shortest. It is a little off the millisecond, so as not to keep in step with a program's own timers.
pub const PERIOD: Duration = Duration::from_micros(997);

pub type Handler = extern "C" fn(libc::c_int, &libc::siginfo_t, &libc::ucontext_t);

fn signal() -> libc::c_int {
    libc::SIGRTMAX() - 1
}

fn check(status: libc::c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The handler stays for as long as the process lives. It fails if the signal has another.
pub fn install(handler: Handler) -> io::Result<()> {
    let address = handler as libc::sighandler_t;
    // SAFETY: all zeros is an action, and the handler has the signature that `SA_SIGINFO` calls for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        check(libc::sigaction(signal(), std::ptr::null(), &mut action))?;
        if ![libc::SIG_DFL, libc::SIG_IGN, address].contains(&action.sa_sigaction) {
            return Err(io::Error::from_raw_os_error(libc::EBUSY));
        }
        (action.sa_sigaction, action.sa_flags) = (address, libc::SA_SIGINFO | libc::SA_RESTART);
        check(libc::sigaction(signal(), &action, std::ptr::null_mut()))
    }
}

pub struct Ticker {
    timer: Timer,
    thread: std::thread::ThreadId,
}

fn duration(time: libc::timespec) -> Duration {
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Ticker {
    /// One for this thread, which does not run yet.
    pub fn new() -> io::Result<Ticker> {
        Ok(Ticker { timer: Timer::new(signal())?, thread: std::thread::current().id() })
    }

    pub fn is_for_this_thread(&self) -> bool {
        self.thread == std::thread::current().id()
    }

    /// Rings after `first`, and then after each period; with zero, not at all. It gives what was left of the last period.
    pub fn set(&self, first: Duration, period: Duration) -> Duration {
        self.timer.set(first, period)
    }
}

/// This thread's clocks.
#[derive(Clone, Copy, Default)]
pub struct Clocks {
    wall: Duration,
    cpu: Duration,
    /// How often it has blocked.
    sleeps: i64,
}

/// A stretch of one thread's time.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub cpu: Duration,
    /// In a system call that blocked.
    pub blocked: Duration,
    /// While other processes had the processor.
    pub preempted: Duration,
}

impl std::ops::AddAssign for Stretch {
    fn add_assign(&mut self, other: Stretch) {
        self.cpu += other.cpu;
        self.blocked += other.blocked;
        self.preempted += other.preempted;
    }
}

impl Clocks {
    /// A signal handler may call it.
    pub fn read() -> Clocks {
        // SAFETY: all zeros is a value of the structure, which is all that the calls write.
        unsafe {
            let (mut wall, mut cpu): (libc::timespec, libc::timespec) = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut wall);
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut cpu);
            Clocks { wall: duration(wall), cpu: duration(cpu), sleeps: lazuli_linux::thread::usage().sleeps }
        }
    }

    /// Moves on to now, and gives the time in between.
    pub fn advance(&mut self) -> Stretch {
        let before = std::mem::replace(self, Clocks::read());
        let cpu = self.cpu.saturating_sub(before.cpu);
        let rest = self.wall.saturating_sub(before.wall).saturating_sub(cpu);
        if self.sleeps == before.sleeps {
            Stretch { cpu, preempted: rest, ..Stretch::default() }
        } else {
            Stretch { cpu, blocked: rest, ..Stretch::default() }
        }
    }
}

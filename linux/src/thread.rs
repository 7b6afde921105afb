//! What belongs to one native thread.

use std::io;
use std::time::Duration;

/// Counts since the thread began.
pub struct Usage {
    pub page_faults: i64,
    /// How often it has blocked.
    pub sleeps: i64,
}

/// A signal handler may call it.
pub fn usage() -> Usage {
    // SAFETY: all zeros is a value of the structure, which is all that the call writes.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    };
    Usage { page_faults: usage.ru_minflt, sleeps: usage.ru_nvcsw }
}

/// A VM may move to another thread, so no caller may keep the address of `errno`.
#[inline(never)]
pub fn set_errno(code: i32) {
    // SAFETY: it is this thread's own.
    unsafe { *libc::__errno_location() = code };
}

/// A timer on the wall clock, which signals the thread that has made it.
pub struct Timer(libc::timer_t);

fn timespec(time: Duration) -> libc::timespec {
    libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() }
}

impl Timer {
    /// It does not run yet.
    pub fn new(signal: i32) -> io::Result<Timer> {
        let mut timer = std::ptr::null_mut();
        // SAFETY: all zeros is an event, and the call writes only the timer.
        let status = unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
            event.sigev_signo = signal;
            libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer)
        };
        if status == 0 { Ok(Timer(timer)) } else { Err(io::Error::last_os_error()) }
    }

    /// Rings after `first`, and then after each period; with zero, not at all. It gives what was left of the last period.
    pub fn set(&self, first: Duration, period: Duration) -> Duration {
        let times = libc::itimerspec { it_interval: timespec(period), it_value: timespec(first) };
        let mut before = times;
        // SAFETY: the timer is alive, and the call writes only `before`.
        unsafe { libc::timer_settime(self.0, 0, &times, &mut before) };
        Duration::new(before.it_value.tv_sec as u64, before.it_value.tv_nsec as u32)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this one's own.
        unsafe { libc::timer_delete(self.0) };
    }
}

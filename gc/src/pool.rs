//! The process's helper threads, started when a mark wants them, and ended once they have long been idle.
//!
//! One mark at a time holds the [`Claim`] on the pool; another heap that wants it meanwhile goes on alone. `fork`
//! takes the claim too, so a child never inherits a helper in mid-work. The child abandons the pool, whose threads
//! it does not have, and builds a new one on demand.
//!
//! Idle helpers wait on the standard library's condition variable. `parking_lot` would list them in a process-wide
//! table, where a child would find the entries of threads that no longer exist.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Marking is bound by memory long before it runs out of cores.
const MAX_DEFAULT_THREADS: usize = 8;
const IDLE_TIME: Duration = Duration::from_secs(2);

static CLAIMED: AtomicBool = AtomicBool::new(false);
/// Null or leaked. Used only under the claim.
static POOL: AtomicPtr<Pool> = AtomicPtr::new(null_mut());

type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    has_job: Condvar,
    is_quiet: Condvar,
}

#[derive(Default)]
struct State {
    threads: usize,
    job: Option<Job<'static>>,
    /// The seats that no helper has taken yet.
    seats: std::ops::Range<usize>,
    running: usize,
    panic: Option<Box<dyn Any + Send>>,
}

/// The number of marking threads for a heap that does not choose.
pub(crate) fn default_threads() -> usize {
    // Cached, since finding out reads files.
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    if THREADS.load(Relaxed) == 0 {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        THREADS.store(cores.min(MAX_DEFAULT_THREADS), Relaxed);
    }
    THREADS.load(Relaxed)
}

/// The right to use the pool.
pub(crate) struct Claim(());

impl Claim {
    pub fn try_new() -> Option<Claim> {
        watch_forks();
        try_claim().then(|| Claim(()))
    }

    /// Runs `own` here, and meanwhile `job` on up to `helpers` threads, with seats numbered from 1. A helper that
    /// has not started when `own` returns is not waited for.
    pub fn run(&mut self, helpers: usize, job: Job, own: impl FnOnce()) {
        if POOL.load(Relaxed).is_null() {
            POOL.store(Box::into_raw(Box::default()), Relaxed);
        }
        // SAFETY: a pool is never freed.
        let pool: &'static Pool = unsafe { &*POOL.load(Relaxed) };

        let mut state = pool.lock();
        // If the OS refuses a thread, fewer do the work.
        while state.threads < helpers && pool.spawn_helper() {
            state.threads += 1;
        }
        // SAFETY: below, even after a panic, the job is withdrawn and every helper that took it is waited for.
        state.job = Some(unsafe { std::mem::transmute::<Job, Job<'static>>(job) });
        state.seats = 1..helpers + 1;
        drop(state);
        (0..helpers).for_each(|_| pool.has_job.notify_one());

        let own_panic = catch_unwind(AssertUnwindSafe(own)).err();

        let mut state = pool.lock();
        state.job = None;
        state = pool.is_quiet.wait_while(state, |state| state.running > 0).unwrap_or_else(PoisonError::into_inner);
        let panic = own_panic.or(state.panic.take());
        drop(state);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.store(false, Release);
    }
}

fn try_claim() -> bool {
    !CLAIMED.load(Relaxed) && !CLAIMED.swap(true, Acquire)
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spawn_helper(&'static self) -> bool {
        std::thread::Builder::new().name("lazuli-gc".into()).spawn(|| self.serve()).is_ok()
    }

    fn serve(&self) {
        block_signals();
        let mut state = self.lock();
        loop {
            if let Some(job) = state.job
                && let Some(seat) = state.seats.next()
            {
                state.running += 1;
                drop(state);
                let panic = catch_unwind(AssertUnwindSafe(|| job(seat))).err();
                state = self.lock();
                state.panic = state.panic.take().or(panic);
                state.running -= 1;
                self.is_quiet.notify_one();
                continue;
            }
            let waited;
            (state, waited) = self.has_job.wait_timeout(state, IDLE_TIME).unwrap_or_else(PoisonError::into_inner);
            if waited.timed_out() && state.job.is_none() {
                state.threads -= 1;
                return;
            }
        }
    }
}

/// Leaves the process's signals to the threads that wait for them.
fn block_signals() {
    // SAFETY: the set is initialized before it is read, and only this thread's mask changes.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigdelset(&mut signals, libc::SIGSEGV);
        libc::sigdelset(&mut signals, libc::SIGBUS);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, null_mut());
    }
}

fn watch_forks() {
    extern "C" fn before() {
        while !try_claim() {
            std::thread::yield_now();
        }
    }
    extern "C" fn in_parent() {
        CLAIMED.store(false, Release);
    }
    extern "C" fn in_child() {
        POOL.store(null_mut(), Relaxed);
        CLAIMED.store(false, Release);
    }
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.swap(true, Relaxed) {
        // SAFETY: the handlers only use atomics and yield, which is allowed around `fork`.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}

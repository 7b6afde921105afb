//! The process's compiler threads, which serve every VM, hottest job first.
//!
//! The locks are the standard library's, which share no state: the child of a `fork` just starts a new pool.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Condvar, Mutex, Once, OnceLock, PoisonError};
use std::time::Duration;

use super::compiler::{Compiler, Machine};
use super::job::{Job, Mailbox};
use super::lock;

const STACK_BYTES: usize = 16 << 20;
/// A thread that has had no job for this long ends, and frees its context.
const IDLE_TIME: Duration = Duration::from_secs(2);

static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Default)]
struct Queue {
    /// By heat, and then the earliest last.
    jobs: BTreeMap<(u32, i64), Arc<Job>>,
    arrivals: i64,
    threads: usize,
    idle: usize,
}

#[derive(Default)]
pub struct Pool {
    queue: Mutex<Queue>,
    has_job: Condvar,
    /// None where there can be no JIT.
    machine: OnceLock<Option<Machine>>,
}

impl Pool {
    pub fn current() -> &'static Pool {
        static FORK_HANDLER: Once = Once::new();
        extern "C" fn forget_pool() {
            CURRENT.store(std::ptr::null_mut(), Ordering::Release);
        }
        // SAFETY: the handler only stores to an atomic.
        FORK_HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forget_pool)) });
        if CURRENT.load(Ordering::Acquire).is_null() {
            let fresh = Box::into_raw(Box::default());
            _ = CURRENT.compare_exchange(std::ptr::null_mut(), fresh, Ordering::AcqRel, Ordering::Acquire);
        }
        // SAFETY: a pool is never freed, and only a `fork` on this very thread could clear the pointer.
        unsafe { &*CURRENT.load(Ordering::Acquire) }
    }

    pub fn is_current(&self) -> bool {
        std::ptr::eq(self, CURRENT.load(Ordering::Relaxed))
    }

    /// Starts a thread if all are busy and there are fewer than `threads`. False if there is none to be had.
    pub fn push(&'static self, job: Arc<Job>, heat: u32, threads: usize) -> bool {
        let mut queue = lock(&self.queue);
        if queue.idle <= queue.jobs.len() && queue.threads < threads {
            let thread = std::thread::Builder::new().name("lazuli-jit".into()).stack_size(STACK_BYTES);
            queue.threads += usize::from(thread.spawn(|| self.serve()).is_ok());
        }
        if queue.threads > 0 {
            queue.arrivals += 1;
            let rank = (heat, -queue.arrivals);
            queue.jobs.insert(rank, job);
            self.has_job.notify_one();
        }
        queue.threads > 0
    }

    /// Whether a VM other than this one is waiting for a thread.
    pub fn has_job_for_other(&self, mailbox: &Arc<Mailbox>) -> bool {
        lock(&self.queue).jobs.values().any(|job| !Arc::ptr_eq(&job.line.mailbox, mailbox))
    }

    fn next_job(&self) -> Option<Arc<Job>> {
        let mut queue = lock(&self.queue);
        queue.idle += 1;
        let waited = self.has_job.wait_timeout_while(queue, IDLE_TIME, |queue| queue.jobs.is_empty());
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        queue.threads -= usize::from(queue.jobs.is_empty());
        queue.jobs.pop_last().map(|(_, job)| job)
    }

    fn serve(&self) {
        let mut compiler = Compiler::default();
        while let Some(job) = self.next_job() {
            job.run(&mut compiler, self.machine.get_or_init(Machine::new).as_ref());
        }
    }
}

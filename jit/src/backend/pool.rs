//! The process's compiler threads, which serve every VM, hottest job first. They only produce bytes.
//!
//! The locks are the standard library's, which share no state: the child of a `fork` just starts a new pool.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::compiler::{Compiler, Machine, Settings};
use super::{Outcome, Ticket};
use crate::ir::Graph;

const STACK_BYTES: usize = 16 << 20;
/// A thread that has had no job for this long ends, and frees its context.
const IDLE_TIME: Duration = Duration::from_secs(2);

static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where one VM's outcomes wait.
#[derive(Default)]
pub struct Mailbox {
    outcomes: Mutex<VecDeque<Outcome>>,
    /// So that looking into an empty one takes no lock.
    count: AtomicUsize,
    has_arrived: Condvar,
}

impl Mailbox {
    fn put(&self, outcome: Outcome) {
        let mut outcomes = lock(&self.outcomes);
        outcomes.push_back(outcome);
        self.count.store(outcomes.len(), Ordering::Relaxed);
        self.has_arrived.notify_one();
    }

    pub fn take(&self, waits: bool) -> Option<Outcome> {
        (waits || self.count.load(Ordering::Relaxed) > 0).then_some(())?;
        let mut outcomes = self.has_arrived.wait_while(lock(&self.outcomes), |outcomes| outcomes.is_empty()).ok()?;
        self.count.store(outcomes.len() - 1, Ordering::Relaxed);
        outcomes.pop_front()
    }
}

pub struct Job {
    ticket: Ticket,
    /// Whoever takes them has the job, so it may be queued more than once.
    graphs: Mutex<Option<Vec<Graph>>>,
    settings: Settings,
    mailbox: Arc<Mailbox>,
}

impl Job {
    pub fn new(ticket: Ticket, graphs: Vec<Graph>, settings: Settings, mailbox: Arc<Mailbox>) -> Arc<Job> {
        Arc::new(Job { ticket, graphs: Mutex::new(Some(graphs)), settings, mailbox })
    }

    pub fn is_waiting(&self) -> bool {
        lock(&self.graphs).is_some()
    }

    pub fn cancel(&self) {
        lock(&self.graphs).take();
    }
}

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
            let Some(graphs) = lock(&job.graphs).take() else { continue };
            let (started, machine) = (Instant::now(), self.machine.get_or_init(Machine::new).as_ref());
            let compiled = graphs.into_iter().map(|graph| compiler.compile(machine?, graph, job.settings)).collect();
            job.mailbox.put(Outcome { ticket: job.ticket, compiled, nanoseconds: started.elapsed().as_nanos() as u64 });
        }
    }
}

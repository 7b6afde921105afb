//! The alarm that ends a thread's turn.
//!
//! Every switch moves the deadline, so that has to be cheap: it is one store, and the timer's native thread is woken
//! only if it would otherwise sleep past the new deadline. That thread ends once there has long been no deadline, so an
//! idle VM has none, and the next deadline starts another.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::Thread;
use std::time::{Duration, Instant};

use lazuli_interp::Interrupter;

const NEVER: u64 = u64::MAX;
/// In place of a deadline, this ends the native thread, or tells that there is none.
const END: u64 = 0;
const IDLE_TIME: Duration = Duration::from_secs(2);

/// Times are nanoseconds since `epoch`.
struct Shared {
    epoch: Instant,
    deadline: AtomicU64,
    /// When the native thread will look at the deadline again.
    next_look: AtomicU64,
    interrupter: Interrupter,
}

impl Shared {
    fn run(&self) {
        let mut last_use = Instant::now();
        loop {
            let (deadline, now) = (self.deadline.load(SeqCst), self.epoch.elapsed().as_nanos() as u64);
            if deadline == END {
                return;
            }
            if deadline != NEVER {
                last_use = Instant::now();
            } else if last_use.elapsed() >= IDLE_TIME
                && self.deadline.compare_exchange(NEVER, END, SeqCst, SeqCst).is_ok()
            {
                return;
            }
            if deadline <= now {
                if self.deadline.compare_exchange(deadline, NEVER, SeqCst, SeqCst).is_ok() {
                    self.interrupter.ring();
                }
                continue;
            }
            self.next_look.store(deadline, SeqCst);
            if self.deadline.load(SeqCst) >= deadline {
                std::thread::park_timeout(Duration::from_nanos(deadline - now).min(IDLE_TIME));
            }
        }
    }
}

fn spawn(shared: &Arc<Shared>) -> Option<Thread> {
    let (builder, shared) = (std::thread::Builder::new(), shared.clone());
    let handle = builder.name("lazuli-timer".into()).stack_size(64 << 10).spawn(move || shared.run()).ok()?;
    Some(handle.thread().clone())
}

pub struct Timer {
    shared: Arc<Shared>,
    thread: RefCell<Thread>,
}

impl Timer {
    /// Gives none if the system has no thread to spare. Threads then switch only where they block.
    pub fn start(interrupter: Interrupter) -> Option<Timer> {
        let shared =
            Arc::new(Shared { epoch: Instant::now(), deadline: NEVER.into(), next_look: NEVER.into(), interrupter });
        Some(Timer { thread: spawn(&shared)?.into(), shared })
    }

    #[cold]
    fn restart(&self, deadline: u64) {
        self.shared.deadline.store(deadline, SeqCst);
        match spawn(&self.shared) {
            Some(thread) => *self.thread.borrow_mut() = thread,
            None => self.shared.deadline.store(END, SeqCst),
        }
    }

    /// Rings at `deadline`, unless it is set for sooner.
    pub fn ring_by(&self, deadline: Instant) {
        let deadline =
            u64::try_from(deadline.duration_since(self.shared.epoch).as_nanos()).unwrap_or(NEVER).max(END + 1);
        if self.shared.deadline.fetch_min(deadline, SeqCst) == END {
            return self.restart(deadline);
        }
        if deadline < self.shared.next_look.load(SeqCst) {
            self.shared.next_look.store(deadline, SeqCst);
            self.thread.borrow().unpark();
        }
    }

    /// Ends the timer. If it is set it rings now, so that the next poll sets another.
    pub fn ring_early(self) {
        if !matches!(self.shared.deadline.load(SeqCst), NEVER | END) {
            self.shared.interrupter.ring();
        }
    }

    pub fn cancel(&self) {
        if self.shared.deadline.swap(NEVER, SeqCst) == END {
            self.shared.deadline.store(END, SeqCst);
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.shared.deadline.store(END, SeqCst);
        self.thread.borrow().unpark();
    }
}

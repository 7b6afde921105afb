//! The alarm that ends a thread's turn.
//!
//! Every switch moves the deadline, so that has to be cheap: it is one store, and the timer's native thread is woken
//! only if it would otherwise sleep past the new deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use lazuli_interp::Interrupter;

const NEVER: u64 = u64::MAX;
/// In place of a deadline, this ends the native thread.
const END: u64 = 0;

/// Times are nanoseconds since `epoch`.
struct Shared {
    epoch: Instant,
    deadline: AtomicU64,
    /// When the native thread will look at the deadline again.
    next_look: AtomicU64,
}

impl Shared {
    fn run(&self, interrupter: &Interrupter) {
        loop {
            let (deadline, now) = (self.deadline.load(SeqCst), self.epoch.elapsed().as_nanos() as u64);
            if deadline == END {
                return;
            }
            if deadline <= now {
                if self.deadline.compare_exchange(deadline, NEVER, SeqCst, SeqCst).is_ok() {
                    interrupter.ring();
                }
                continue;
            }
            self.next_look.store(deadline, SeqCst);
            if self.deadline.load(SeqCst) >= deadline {
                std::thread::park_timeout(Duration::from_nanos(deadline - now));
            }
        }
    }
}

pub struct Timer {
    shared: Arc<Shared>,
    thread: std::thread::Thread,
}

impl Timer {
    /// Gives none if the system has no thread to spare. Threads then switch only where they block.
    pub fn start(interrupter: Interrupter) -> Option<Timer> {
        let shared = Arc::new(Shared { epoch: Instant::now(), deadline: NEVER.into(), next_look: NEVER.into() });
        let own = shared.clone();
        let builder = std::thread::Builder::new().name("lazuli-timer".into()).stack_size(64 << 10);
        let handle = builder.spawn(move || own.run(&interrupter)).ok()?;
        Some(Timer { shared, thread: handle.thread().clone() })
    }

    /// Rings at `deadline`, unless it is set for sooner.
    pub fn ring_by(&self, deadline: Instant) {
        let deadline =
            u64::try_from(deadline.duration_since(self.shared.epoch).as_nanos()).unwrap_or(NEVER).max(END + 1);
        self.shared.deadline.fetch_min(deadline, SeqCst);
        if deadline < self.shared.next_look.load(SeqCst) {
            self.shared.next_look.store(deadline, SeqCst);
            self.thread.unpark();
        }
    }

    pub fn cancel(&self) {
        self.shared.deadline.store(NEVER, SeqCst);
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.shared.deadline.store(END, SeqCst);
        self.thread.unpark();
    }
}

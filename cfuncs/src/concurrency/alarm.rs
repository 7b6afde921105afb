//! An exception that the scheduler sends to a thread at a deadline. It takes no thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Instant;

use lazuli_interp::{Block, Cx, Gc, Result, Trace, Tracer, Value};

use super::scheduler::Scheduler;
use super::thread::Thread;
use super::waiting;

/// The thread to interrupt, and the arguments for `raise`.
type Alarm = (Gc<Thread>, Value);

/// By deadline, and then in the order of setting.
#[derive(Default)]
pub struct Alarms {
    all: RefCell<BTreeMap<(Instant, u64), Alarm>>,
    count: Cell<u64>,
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Alarms {
    fn trace(&self, tracer: &mut Tracer) {
        self.all.borrow().values().for_each(|alarm| alarm.trace(tracer));
    }
}

impl Alarms {
    pub fn first_deadline(&self) -> Option<Instant> {
        self.all.borrow().first_key_value().map(|(&(deadline, _), _)| deadline)
    }

    /// Takes the first one that is due.
    pub fn take_due(&self, now: Instant) -> Option<Alarm> {
        self.all.borrow_mut().first_entry().filter(|entry| entry.key().0 <= now).map(|entry| entry.remove())
    }

    pub fn forget_all(&self) {
        self.all.take();
    }
}

/// Runs the block, and raises in it with `error` and `message` once `seconds` are over.
pub fn with_alarm(cx: &mut Cx, seconds: f64, error: Value, message: Value, block: Block) -> Result<Value> {
    let scheduler = Scheduler::of(cx);
    let alarms = &scheduler.alarms;
    let key = (Instant::now() + waiting::clamped(seconds), alarms.count.replace(alarms.count.get() + 1));
    alarms.all.borrow_mut().insert(key, (scheduler.thread(), cx.array(&[error, message]).value()));
    scheduler.look_again_at(cx, key.0);
    let outcome = cx.yield_to(block, &[]);
    alarms.all.borrow_mut().remove(&key);
    outcome
}

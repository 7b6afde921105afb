//! The way from a compiler thread to the VM's, for what a snapshot lacks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use lazuli_interp::abi::caches::Cache;
use lazuli_interp::abi::{Cx, Gc, Value};

use super::{Handle, Snapshot};
use crate::Jit;
use crate::backend::{Line, Ticket};

/// A running VM answers sooner than it could wake a thread.
const SPINNING: Duration = Duration::from_micros(30);
const FIRST_WAIT: Duration = Duration::from_micros(200);
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// What the VM keeps alive for a job.
#[derive(Default)]
pub struct Kept {
    pub values: Vec<Value>,
    pub caches: Vec<Rc<Cache>>,
}

/// The VM's thread, while it works for a job.
pub struct Vm<'a> {
    pub cx: &'a Cx,
    pub jit: &'a Jit,
    pub ticket: Ticket,
    pub kept: &'a mut Kept,
    pub snapshot: Snapshot,
}

impl Vm<'_> {
    pub fn handle<T>(&mut self, cell: Gc<T>) -> Handle<T> {
        self.kept.values.push(cell.value());
        Handle::new(cell)
    }

    pub(super) fn keep(&mut self, value: Value) -> Value {
        self.kept.values.push(value);
        value
    }
}

pub type Question = Box<dyn FnOnce(&Cx, &Jit, &mut Kept) + Send>;

/// What a job unwinds with once its VM has gone, has cancelled it, or has not polled for too long.
pub struct Abandoned;

pub struct Broker<'a> {
    line: &'a Line,
    pub(super) snapshot: RefCell<Snapshot>,
    waited: Cell<Duration>,
}

impl<'a> Broker<'a> {
    pub fn new(line: &'a Line, snapshot: Snapshot) -> Broker<'a> {
        Broker { line, snapshot: RefCell::new(snapshot), waited: Cell::default() }
    }

    pub fn time_waited(&self) -> Duration {
        self.waited.get()
    }

    /// Runs `question` on the VM's thread. The snapshot travels with it, so that the answer can bring more.
    pub fn ask<T: Send + 'static>(&self, question: impl FnOnce(&mut Vm) -> T + Send + 'static) -> T {
        let (snapshot, ticket, started) = (self.snapshot.take(), self.line.ticket, Instant::now());
        let (sender, receiver) = mpsc::sync_channel(1);
        self.line.post(Box::new(move |cx, jit, kept| {
            let mut vm = Vm { cx, jit, ticket, kept, snapshot };
            let answer = question(&mut vm);
            // The job may have stopped waiting.
            _ = sender.send((vm.snapshot, answer));
        }));
        let Some((snapshot, answer)) = self.wait_for(&receiver, started) else {
            std::panic::resume_unwind(Box::new(Abandoned));
        };
        self.snapshot.replace(snapshot);
        self.waited.update(|waited| waited + started.elapsed());
        answer
    }

    fn wait_for<T>(&self, receiver: &Receiver<T>, started: Instant) -> Option<T> {
        while started.elapsed() < SPINNING {
            if let Ok(answer) = receiver.try_recv() {
                return Some(answer);
            }
            std::hint::spin_loop();
        }
        let mut wait = FIRST_WAIT;
        loop {
            match receiver.recv_timeout(wait) {
                Ok(answer) => return Some(answer),
                Err(RecvTimeoutError::Timeout) if self.line.may_wait(started.elapsed()) => self.line.nudge(),
                Err(_) => return None,
            }
            wait = LONGEST_WAIT.min(2 * wait);
        }
    }
}

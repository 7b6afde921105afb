//! One compilation on its way through a compiler thread, and the messages between that thread and the VM's.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use lazuli_interp::abi::Interrupter;

use super::compiler::{Compiled, Compiler, Machine};
use super::pool::Pool;
use super::{Ticket, lock};
use crate::frontend::{self, Built, Request};
use crate::profile::{Abandoned, Broker, Question, Snapshot};
use crate::{dump, opt};

/// A VM that has not polled for this long is blocked or idle. Its job gives way if another VM has one.
const PATIENCE_WITH_QUEUE: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Work {
    pub request: Request,
    pub snapshot: Snapshot,
}

pub enum Ending {
    /// The unit's own code, and then its clones'.
    Compiled(Vec<Compiled>),
    /// Nothing is wrong with the code, and it may be tried again.
    Abandoned,
    Refused,
    /// A fault in the compiler, which leaves the body interpreted.
    Faulted,
}

pub enum Message {
    /// There is a question, which `Mailbox::next_question` gives.
    Asked,
    Ended {
        ticket: Ticket,
        ending: Ending,
        time: Duration,
    },
}

#[derive(Default)]
struct Contents {
    questions: VecDeque<(Ticket, Question)>,
    ended: VecDeque<Message>,
}

/// Where one VM's messages wait.
pub struct Mailbox {
    contents: Mutex<Contents>,
    /// So that looking into an empty one takes no lock.
    count: AtomicUsize,
    has_arrived: Condvar,
    interrupter: Interrupter,
    is_closed: AtomicBool,
    /// A job holds this for as long as it may read the VM's heap.
    heap: RwLock<()>,
}

impl Mailbox {
    pub fn new(interrupter: Interrupter) -> Mailbox {
        let (contents, count, has_arrived, is_closed, heap) = Default::default();
        Mailbox { contents, count, has_arrived, interrupter, is_closed, heap }
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Contents) -> T) -> T {
        let mut contents = lock(&self.contents);
        let result = edit(&mut contents);
        self.count.store(contents.questions.len() + contents.ended.len(), Ordering::SeqCst);
        result
    }

    fn is_empty(&self) -> bool {
        self.count.load(Ordering::SeqCst) == 0
    }

    pub fn next_question(&self) -> Option<(Ticket, Question)> {
        if self.is_empty() { None } else { self.edit(|contents| contents.questions.pop_front()) }
    }

    pub fn next_message(&self, waits: bool) -> Option<Message> {
        if waits {
            let is_empty = |contents: &mut Contents| contents.questions.is_empty() && contents.ended.is_empty();
            drop(self.has_arrived.wait_while(lock(&self.contents), is_empty));
        } else if self.is_empty() {
            return None;
        }
        self.edit(|contents| contents.ended.pop_front().or(contents.questions.front().map(|_| Message::Asked)))
    }

    /// Returns once no job reads the heap, or ever will.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        self.edit(|contents| contents.questions.clear());
        drop(self.heap.write());
    }
}

/// A job's way to its VM.
pub struct Line {
    pub ticket: Ticket,
    pub mailbox: Arc<Mailbox>,
    pool: &'static Pool,
}

impl Line {
    pub fn post(&self, question: Question) {
        self.mailbox.edit(|contents| {
            if !self.mailbox.is_closed.load(Ordering::SeqCst) {
                contents.questions.push_back((self.ticket, question));
            }
        });
        self.mailbox.has_arrived.notify_one();
        self.nudge();
    }

    pub fn nudge(&self) {
        self.mailbox.interrupter.nudge();
    }

    pub fn may_wait(&self, waited: Duration) -> bool {
        waited < PATIENCE_WITH_QUEUE || waited < PATIENCE && !self.pool.has_job_for_other(&self.mailbox)
    }
}

pub struct Job {
    pub line: Line,
    /// Whoever takes it has the job, so it may be queued more than once.
    work: Mutex<Option<Box<Work>>>,
}

impl Job {
    pub fn new(ticket: Ticket, work: Work, mailbox: Arc<Mailbox>, pool: &'static Pool) -> Arc<Job> {
        Arc::new(Job { line: Line { ticket, mailbox, pool }, work: Mutex::new(Some(Box::new(work))) })
    }

    pub fn is_waiting(&self) -> bool {
        lock(&self.work).is_some()
    }

    /// False if a thread has begun it.
    pub fn cancel(&self) -> bool {
        lock(&self.work).take().is_some()
    }

    /// There is no machine where there can be no JIT.
    pub fn run(&self, compiler: &mut Compiler, machine: Option<&Machine>) {
        let Some(work) = lock(&self.work).take() else { return };
        let (started, config) = (Instant::now(), work.request.config.clone());
        let mut waited = Duration::ZERO;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let parts = self.optimize(*work, &mut waited);
            let is_listed = config.dump.clif && parts[0].is_dumped;
            parts.into_iter().map(|part| compiler.compile(machine?, part, &config, is_listed)).collect()
        }));
        let ending = match outcome {
            Ok(Some(parts)) => Ending::Compiled(parts),
            Ok(None) => Ending::Refused,
            Err(reason) if reason.is::<Abandoned>() => Ending::Abandoned,
            // So that tests see it.
            Err(_) if config.verifies => std::process::abort(),
            Err(_) => Ending::Faulted,
        };
        if matches!(ending, Ending::Refused | Ending::Faulted) {
            *compiler = Compiler::default();
        }
        let time = if matches!(ending, Ending::Abandoned) { Duration::ZERO } else { started.elapsed() - waited };
        let mailbox = &self.line.mailbox;
        mailbox.edit(|contents| contents.ended.push_back(Message::Ended { ticket: self.line.ticket, ending, time }));
        mailbox.has_arrived.notify_one();
    }

    fn optimize(&self, Work { request, snapshot }: Work, waited: &mut Duration) -> Vec<Built> {
        let mailbox = &self.line.mailbox;
        let _reading = mailbox.heap.read().unwrap_or_else(PoisonError::into_inner);
        if mailbox.is_closed.load(Ordering::SeqCst) {
            std::panic::resume_unwind(Box::new(Abandoned));
        }
        let broker = Broker::new(&self.line, snapshot);
        let mut parts = frontend::build(&broker, &request);
        for part in &mut parts {
            opt::optimize(&mut part.graph, request.passes, request.config.verifies);
        }
        if request.config.dump.is_on() {
            parts = broker.ask(move |vm| dump::print(vm.cx, &vm.jit.config.dump, parts));
        }
        *waited = broker.time_waited();
        parts
    }
}

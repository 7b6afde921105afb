//! Calls that block and cannot be polled. Each runs on a native thread of its own while its Ruby thread sleeps.
//!
//! A job that ends leaves its number in the VM's mailbox and rings that. If the Ruby thread is interrupted first, the
//! job is either left to finish unheard, or made to give up: an abandoned `flock` must not take its lock later.

use std::cell::{Cell, RefCell};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

use lazuli_interp::model::library::Group;
use lazuli_interp::{Allocator, Class, Core, Cx, Extension, Gc, Native, Result, Trace, methods, raise};
use lazuli_linux::descriptors::Bell;
use parking_lot::Mutex;

use super::scheduler::{self, Scheduler};
use super::thread::{Thread, Wait};
use super::{signal, waiting};
use crate::base::errno;

/// The resolver's modules want this much.
const STACK_BYTES: usize = 1 << 20;

struct Mailbox {
    /// None if the process had no descriptor to spare.
    bell: Option<Bell>,
    finished: Mutex<Vec<u64>>,
}

impl Mailbox {
    fn new() -> Mailbox {
        Mailbox { bell: Bell::new().ok(), finished: Mutex::default() }
    }

    fn post(&self, job: u64) {
        let mut finished = self.finished.lock();
        finished.push(job);
        if let Some(bell) = &self.bell {
            bell.ring();
        }
    }

    fn take(&self) -> Vec<u64> {
        let mut finished = self.finished.lock();
        if let Some(bell) = self.bell.as_ref().filter(|_| !finished.is_empty()) {
            bell.silence();
        }
        std::mem::take(&mut finished)
    }
}

/// The jobs of a VM that a thread sleeps for.
#[derive(Default)]
pub struct Jobs {
    mailbox: RefCell<Option<Arc<Mailbox>>>,
    sleepers: RefCell<Vec<(u64, Gc<Thread>)>>,
    started: Cell<u64>,
}

impl Jobs {
    pub fn is_awaited(&self) -> bool {
        !self.sleepers.borrow().is_empty()
    }

    /// It is readable while there are jobs to collect.
    pub fn descriptor(&self) -> Option<i32> {
        self.mailbox.borrow().as_ref()?.bell.as_ref().map(AsRawFd::as_raw_fd)
    }

    /// Wakes the threads whose jobs have ended.
    pub fn collect(&self, wake: impl FnMut(Gc<Thread>)) {
        let finished = self.mailbox.borrow().as_ref().map(|mailbox| mailbox.take()).unwrap_or_default();
        if !finished.is_empty() {
            let sleepers = self.sleepers.borrow();
            sleepers.iter().filter(|(job, _)| finished.contains(job)).map(|&(_, thread)| thread).for_each(wake);
        }
    }

    /// In the child of a `fork`, which has none of the native threads.
    pub fn forget_all(&self) {
        self.mailbox.take();
        self.sleepers.take();
    }
}

/// The waiting for a job. A fiber scheduler gets it as an object, to `call` on a thread of its choice.
#[derive(Clone, Trace)]
pub struct Operation {
    number: u64,
    #[trace(unsafe_skip)]
    is_done: Arc<AtomicBool>,
}

impl Native for Operation {}

/// Ends an [`Operation`], from any native thread.
pub struct Completion {
    operation: Operation,
    mailbox: Arc<Mailbox>,
}

impl Completion {
    pub fn announce(self) {
        self.operation.is_done.store(true, SeqCst);
        self.mailbox.post(self.operation.number);
    }
}

impl Operation {
    pub fn new(cx: &Cx) -> (Operation, Completion) {
        let jobs = &Scheduler::of(cx).jobs;
        let mailbox = jobs.mailbox.borrow_mut().get_or_insert_with(|| Arc::new(Mailbox::new())).clone();
        let operation = Operation { number: jobs.started.replace(jobs.started.get() + 1), is_done: Arc::default() };
        (operation.clone(), Completion { operation, mailbox })
    }

    pub fn is_done(&self) -> bool {
        self.is_done.load(SeqCst)
    }

    /// Sleeps until it is done, or the thread is woken for any other reason.
    pub fn wait_once(&self, cx: &mut Cx, wait: Wait) -> Result<()> {
        let scheduler = Scheduler::of(cx);
        let entry = (self.number, scheduler.thread());
        scheduler.jobs.sleepers.borrow_mut().push(entry);
        let parked = scheduler::park(cx, wait);
        scheduler.jobs.sleepers.borrow_mut().retain(|&it| it != entry);
        parked
    }

    fn wait(&self, cx: &mut Cx) -> Result<()> {
        while !self.is_done() {
            self.wait_once(cx, Wait::Forever)?;
            scheduler::deliver(cx, true)?;
        }
        Ok(())
    }
}

#[methods("Object")]
impl Operations {
    #[method]
    fn call(cx: &mut Cx, this: Gc<Operation>) -> Result<()> {
        Operation::clone(&this).wait(cx)
    }
}

/// It has no name, and is made on first use.
#[derive(Default, Trace)]
struct OperationClass(Cell<Option<Class>>);

impl Extension for OperationClass {}

impl OperationClass {
    fn get(&self, cx: &Cx) -> Class {
        self.0.get().unwrap_or_else(|| {
            let class = cx.new_class(Some(cx.core(Core::Object)));
            cx.set_allocator(class, Allocator::None);
            cx.define_group(class, Group::Rust(Operations::METHODS));
            self.0.set(Some(class));
            class
        })
    }
}

struct Job<T> {
    operation: Operation,
    outcome: Arc<Mutex<Option<T>>>,
    handle: JoinHandle<()>,
}

impl<T: Send + 'static> Job<T> {
    fn start(cx: &mut Cx, work: impl FnOnce() -> T + Send + 'static) -> Result<Job<T>> {
        let ((operation, completion), outcome) = (Operation::new(cx), Arc::new(Mutex::new(None)));
        let slot = outcome.clone();
        let run = move || {
            let result = work();
            *slot.lock() = Some(result);
            completion.announce();
        };
        match std::thread::Builder::new().name("lazuli-blocking".into()).stack_size(STACK_BYTES).spawn(run) {
            Ok(handle) => Ok(Job { operation, outcome, handle }),
            Err(failure) => raise!(cx, ThreadError, "can't create Thread: {failure}"),
        }
    }

    fn wait(&self, cx: &mut Cx) -> Result<T> {
        if let Some(scheduler) = waiting::fiber_scheduler_with(cx, "blocking_operation_wait")? {
            let operation = cx.new_native(cx.state::<OperationClass>().get(cx), self.operation.clone());
            cx.call(scheduler, "blocking_operation_wait", &[operation.value()])?;
        }
        loop {
            if let Some(result) = self.outcome.lock().take() {
                return Ok(result);
            }
            self.operation.wait(cx)?;
        }
    }
}

/// Runs `work` while the VM's other threads go on. If this thread is interrupted, the result is dropped when it comes.
pub fn offload<T: Send + 'static>(cx: &mut Cx, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Job::start(cx, work)?.wait(cx)
}

/// Like `offload`, for a system call that a signal ends. If this thread is interrupted, the call is given up first.
/// The inner error is an errno.
pub fn offload_call<T: Send + 'static>(
    cx: &mut Cx,
    mut call: impl FnMut() -> Option<T> + Send + 'static,
) -> Result<Result<T, i32>> {
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let gives_up = is_cancelled.clone();
    let job = Job::start(cx, move || {
        signal::accept_nudges();
        loop {
            match call().ok_or_else(errno::last) {
                Err(libc::EINTR) if !gives_up.load(SeqCst) => {}
                outcome => return outcome,
            }
        }
    })?;
    let process = std::process::id();
    let outcome = job.wait(cx);
    if process != std::process::id() {
        // A trap has forked, and the native thread has stayed with the parent.
        std::mem::forget(job);
    } else if outcome.is_err() {
        is_cancelled.store(true, SeqCst);
        // A signal that comes just before the call is missed, so it is sent until the call has returned.
        while job.outcome.lock().is_none() && signal::nudge(&job.handle) {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
    outcome
}

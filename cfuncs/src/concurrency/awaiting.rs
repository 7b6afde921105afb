//! Threads that wait for a host's futures.
//!
//! Each wait has a waker of its own, which leaves its number in the VM's inbox and wakes the executor's task. The
//! scheduler reads the inbox as it does its other events. When no thread can run, it hands the native thread back to the
//! executor in place of blocking it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, fence};
use std::task::{Wake, Waker};
use std::time::Instant;

use lazuli_interp::{Cx, Gc, Result, raise};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::foreign;
pub use super::scheduler::LOOK_INTERVAL;
use super::scheduler::{self, Scheduler};
use super::thread::{Thread, Wait};

/// What a VM with no thread to run waits for, apart from its inbox and a halt.
#[derive(Clone, Copy)]
pub struct Idle {
    pub until: Option<Instant>,
    /// Until one of them is readable.
    pub descriptors: [Option<i32>; 2],
}

/// Suspends the whole VM until it may have work, and tells whether it could.
pub type Suspend = fn(&Cx, Idle) -> bool;

#[derive(Default)]
struct Contents {
    woken: Vec<u64>,
    task: Option<Waker>,
}

/// A task's waker is the executor's code, so it is neither called nor dropped under the lock.
#[derive(Default)]
pub struct Inbox(Mutex<Contents>);

impl Inbox {
    /// Has `task` woken by the next thing that comes in, or now if something is there.
    pub fn notify(&self, task: &Waker) {
        if !self.0.lock().woken.is_empty() {
            return task.wake_by_ref();
        }
        let task = task.clone();
        let mut contents = self.0.lock();
        let (earlier, has_news) = (contents.task.replace(task), !contents.woken.is_empty());
        drop(contents);
        drop(earlier);
        if has_news && let Some(task) = self.take_task() {
            task.wake();
        }
    }

    pub fn take_task(&self) -> Option<Waker> {
        self.0.lock().task.take()
    }

    fn post(&self, number: u64) {
        let mut contents = self.0.lock();
        contents.woken.push(number);
        let task = contents.task.take();
        drop(contents);
        if let Some(task) = task {
            task.wake();
        }
    }
}

#[derive(Default)]
pub struct Awaits {
    inbox: Arc<Inbox>,
    sleepers: RefCell<FxHashMap<u64, Gc<Thread>>>,
    started: Cell<u64>,
    /// It is used again once nothing else has it.
    latest: RefCell<Option<Arc<Await>>>,
    /// It changes places with the inbox's list, so that neither is allocated again.
    spare: Cell<Vec<u64>>,
    /// There is one during an async call. At other times no future is polled, since its executor is not there.
    suspend: Cell<Option<Suspend>>,
}

impl Awaits {
    pub(super) fn is_awaited(&self) -> bool {
        self.suspend.get().is_some() && !self.sleepers.borrow().is_empty()
    }

    /// Wakes the threads whose futures have asked to be polled.
    pub(super) fn collect(&self, wake: impl FnMut(Gc<Thread>)) {
        let mut woken = std::mem::replace(&mut self.inbox.0.lock().woken, self.spare.take());
        woken.drain(..).filter_map(|number| self.sleepers.borrow_mut().remove(&number)).for_each(wake);
        self.spare.set(woken);
    }

    /// Tells whether the executor has had the native thread.
    pub(super) fn suspend(&self, cx: &Cx, idle: impl FnOnce() -> Idle) -> bool {
        let Some(suspend) = self.suspend.get() else { return false };
        if self.sleepers.borrow().is_empty() {
            // Nobody collects the late wakes of waits that are over, and they would wake the task without end.
            self.inbox.0.lock().woken.clear();
        }
        suspend(cx, idle())
    }
}

pub fn inbox(cx: &Cx) -> Arc<Inbox> {
    Scheduler::of(cx).awaits.inbox.clone()
}

/// To be called as an async call starts, and with none as it ends.
#[inline]
pub fn set_executor(cx: &Cx, suspend: Option<Suspend>) {
    let awaits = &Scheduler::of(cx).awaits;
    awaits.suspend.set(suspend);
    // An earlier call has left threads waiting, and the main thread may never block.
    if awaits.is_awaited() {
        cx.interrupter.ring();
    }
}

/// Raises if the running thread cannot wait for a future without blocking the executor.
pub fn check_may_await(cx: &mut Cx) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    if scheduler.awaits.suspend.get().is_none() {
        raise!(cx, RuntimeError, "attempt to await outside an async call");
    }
    if scheduler.fiber().is_under_host_call() {
        raise!(cx, RuntimeError, "attempt to await across a host function");
    }
    if foreign::has_extensions(cx) {
        raise!(cx, RuntimeError, "attempt to await in a VM with C extensions");
    }
    Ok(())
}

/// One thread's waiting for one future.
pub struct Await {
    number: u64,
    is_woken: AtomicBool,
    inbox: Arc<Inbox>,
}

impl Wake for Await {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_woken.swap(true, SeqCst) {
            self.inbox.post(self.number);
        }
    }
}

impl Await {
    pub fn new(cx: &Cx) -> Arc<Await> {
        let awaits = &Scheduler::of(cx).awaits;
        let mut latest = awaits.latest.borrow_mut();
        if let Some(unused) = latest.as_ref().filter(|it| Arc::strong_count(it) == 1) {
            // After the last wake of a waker that another thread has dropped.
            fence(Acquire);
            unused.is_woken.store(false, Relaxed);
            return unused.clone();
        }
        let number = awaits.started.replace(awaits.started.get() + 1);
        latest.insert(Arc::new(Await { number, is_woken: AtomicBool::new(false), inbox: awaits.inbox.clone() })).clone()
    }

    /// Lets other threads run until the future is to be polled again.
    pub fn wait(&self, cx: &mut Cx) -> Result<()> {
        let scheduler = Scheduler::of(cx);
        let awaits = &scheduler.awaits;
        loop {
            awaits.sleepers.borrow_mut().insert(self.number, scheduler.thread());
            let parked = scheduler::park(cx, Wait::Forever);
            awaits.sleepers.borrow_mut().remove(&self.number);
            parked?;
            scheduler::deliver(cx, true)?;
            if !self.is_woken.load(SeqCst) {
                continue;
            }
            if awaits.suspend.get().is_some() {
                self.is_woken.store(false, SeqCst);
                return Ok(());
            }
            // Its turn has come in a call that is not async, so the wake is kept for the next one that is.
            self.inbox.post(self.number);
        }
    }
}

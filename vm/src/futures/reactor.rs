//! One thread for the whole process, started by the first async call, which stands in for an executor's timers and I/O.
//!
//! It *rings* a VM: one that is running pauses, and the task of one that is suspended is woken. A ring too many does no
//! harm. Each poll moves the VM's time, so that is one store, and the shared list is changed only if it has the VM down
//! for later.

use std::collections::BTreeSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::{Duration, Instant};

use lazuli_cfuncs::awaiting::{self, Idle, Inbox, LOOK_INTERVAL};
use lazuli_interp::{Cx, Interrupter};
use mio::unix::SourceFd;
use mio::{Events, Interest, Token};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Times are nanoseconds since the reactor's start.
const NEVER: u64 = u64::MAX;
/// That of the reactor's own waker.
const NO_VM: Token = Token(0);

/// One VM as the reactor knows it.
pub(super) struct Link {
    reactor: Arc<Reactor>,
    token: Token,
    interrupter: Interrupter,
    inbox: Arc<Inbox>,
    is_suspended: AtomicBool,
    due: AtomicU64,
    /// When the reactor will look at `due`. It changes only under the reactor's lock.
    listed_at: AtomicU64,
    /// When the latest slice ends.
    slice_end: AtomicU64,
}

impl Link {
    /// It fails if the reactor cannot be started.
    pub(super) fn new(cx: &Cx) -> io::Result<Arc<Link>> {
        static LAST_TOKEN: AtomicUsize = AtomicUsize::new(NO_VM.0);
        let link = Arc::new(Link {
            reactor: Reactor::shared()?,
            token: Token(LAST_TOKEN.fetch_add(1, Relaxed) + 1),
            interrupter: cx.interrupter.clone(),
            inbox: awaiting::inbox(cx),
            is_suspended: AtomicBool::new(false),
            due: AtomicU64::new(NEVER),
            listed_at: AtomicU64::new(NEVER),
            slice_end: AtomicU64::new(0),
        });
        link.reactor.lists.lock().links.insert(link.token, Arc::downgrade(&link));
        let weak = Arc::downgrade(&link);
        // Those who ask for a halt hold locks, under which the executor's code must not run.
        cx.interrupter.on_halt_request(move || {
            if let Some(link) = weak.upgrade().filter(|link| link.is_suspended()) {
                link.ring_at(0);
            }
        });
        Ok(link)
    }

    pub(super) fn interrupter(&self) -> &Interrupter {
        &self.interrupter
    }

    /// Polls that follow one another quickly share a slice, which spares them the clock.
    #[inline]
    pub(super) fn ring_after_slice(&self, slice: Duration) {
        if self.slice_end.load(Relaxed) != self.listed_at.load(Relaxed) {
            self.slice_end.store(nanoseconds(self.reactor.epoch.elapsed().saturating_add(slice)), Relaxed);
        }
        self.ring_at(self.slice_end.load(Relaxed));
    }

    pub(super) fn forget_slice(&self) {
        self.slice_end.store(0, Relaxed);
    }

    #[inline]
    fn ring_at(&self, due: u64) {
        self.due.store(due, SeqCst);
        if due < self.listed_at.load(SeqCst) {
            self.reactor.list(self, due);
        }
    }

    #[inline]
    pub(super) fn cancel_ring(&self) {
        self.due.store(NEVER, Relaxed);
    }

    fn ring(&self) {
        self.interrupter.request_pause();
        if let Some(task) = self.inbox.take_task() {
            task.wake();
        }
    }

    pub(super) fn is_suspended(&self) -> bool {
        self.is_suspended.load(SeqCst)
    }

    pub(super) fn begin_suspension(&self) {
        self.is_suspended.store(true, SeqCst);
    }

    /// Has `task` woken when the suspended VM may have work.
    pub(super) fn wake_after(&self, idle: Idle, task: &Waker) {
        self.inbox.notify(task);
        let mut until = idle.until;
        for descriptor in idle.descriptors.iter().flatten() {
            if self.reactor.registry.register(&mut SourceFd(descriptor), self.token, Interest::READABLE).is_err() {
                until = until.into_iter().chain([Instant::now() + LOOK_INTERVAL]).min();
            }
        }
        if let Some(until) = until {
            self.ring_at(nanoseconds(until.saturating_duration_since(self.reactor.epoch)));
        }
        if self.interrupter.wants_halt() {
            task.wake_by_ref();
        }
    }

    pub(super) fn end_suspension(&self, watched: [Option<i32>; 2]) {
        self.is_suspended.store(false, Relaxed);
        self.inbox.take_task();
        for descriptor in watched.iter().flatten() {
            _ = self.reactor.registry.deregister(&mut SourceFd(descriptor));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let mut lists = self.reactor.lists.lock();
        lists.links.remove(&self.token);
        lists.timers.remove(&(self.listed_at.load(SeqCst), self.token));
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(NEVER)
}

#[derive(Default)]
struct Lists {
    links: FxHashMap<Token, Weak<Link>>,
    timers: BTreeSet<(u64, Token)>,
    /// When the thread wakes by itself.
    next_look: u64,
}

struct Reactor {
    epoch: Instant,
    registry: mio::Registry,
    waker: mio::Waker,
    lists: Mutex<Lists>,
}

impl Reactor {
    fn shared() -> io::Result<Arc<Reactor>> {
        static SHARED: Mutex<Option<Arc<Reactor>>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(reactor) = &*shared {
            return Ok(reactor.clone());
        }
        let queue = mio::Poll::new()?;
        let (registry, waker) = (queue.registry().try_clone()?, mio::Waker::new(queue.registry(), NO_VM)?);
        let reactor = Arc::new(Reactor { epoch: Instant::now(), registry, waker, lists: Mutex::default() });
        let own = reactor.clone();
        std::thread::Builder::new().name("lazuli-reactor".into()).spawn(move || own.serve(queue))?;
        Ok(shared.insert(reactor).clone())
    }

    #[cold]
    fn list(&self, link: &Link, due: u64) {
        let mut lists = self.lists.lock();
        let listed_at = link.listed_at.fetch_min(due, SeqCst);
        if due < listed_at {
            lists.timers.remove(&(listed_at, link.token));
            lists.timers.insert((due, link.token));
        }
        if due < lists.next_look {
            lists.next_look = due;
            _ = self.waker.wake();
        }
    }

    fn serve(&self, mut queue: mio::Poll) {
        let mut events = Events::with_capacity(256);
        loop {
            let now = nanoseconds(self.epoch.elapsed());
            let (links, next_look) = self.look(now, &events);
            for (link, _) in links.into_iter().filter(|&(_, is_due)| is_due) {
                // One executor's faulty waker must not stop the VMs of the others.
                _ = catch_unwind(AssertUnwindSafe(|| link.ring()));
            }
            let time = Duration::from_nanos(next_look).saturating_sub(self.epoch.elapsed());
            // It fails only for a signal.
            _ = queue.poll(&mut events, (next_look != NEVER).then_some(time));
        }
    }

    /// Gives the links that it has looked at, with whether to ring each, since none may be dropped under the lock.
    fn look(&self, now: u64, events: &Events) -> (Vec<(Arc<Link>, bool)>, u64) {
        let mut lists = self.lists.lock();
        let readable = events.iter().filter_map(|event| lists.links.get(&event.token())?.upgrade());
        let mut links: Vec<_> = readable.map(|link| (link, true)).collect();
        while let Some(&(_, token)) = lists.timers.first().filter(|&&(time, _)| time <= now) {
            lists.timers.pop_first();
            let Some(link) = lists.links.get(&token).and_then(Weak::upgrade) else { continue };
            // In this order, a VM that sets its time meanwhile is either seen here or lists itself.
            link.listed_at.store(NEVER, SeqCst);
            let due = link.due.load(SeqCst);
            if now < due && due < NEVER {
                link.listed_at.store(due, SeqCst);
                lists.timers.insert((due, token));
            }
            links.push((link, due <= now));
        }
        lists.next_look = lists.timers.first().map_or(NEVER, |&(time, _)| time);
        (links, lists.next_look)
    }
}

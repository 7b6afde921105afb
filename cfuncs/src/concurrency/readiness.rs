//! The VM's queue of descriptors that have become ready, and the threads that wait for each.
//!
//! A descriptor is registered once, edge-triggered, and stays so until it is closed. So a wait costs the same however
//! many others there are, and a thread may wait only after it has found its descriptor not ready. It may be woken for
//! nothing, and then looks again.

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::AsRawFd;
use std::time::Duration;

use lazuli_interp::Gc;
use mio::unix::SourceFd;
use mio::{Interest, Token};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::thread::Thread;

/// How many events one system call collects.
const BATCH: usize = 256;

/// What a thread waits for.
#[derive(Clone, Copy)]
pub struct Watch {
    pub fd: i32,
    /// Tells this opening from earlier ones with the same number, which the collector may have closed unannounced.
    pub serial: u64,
    /// The bits of `poll(2)`.
    pub events: i16,
}

#[derive(Default)]
struct Registration {
    serial: u64,
    events: i16,
    watchers: SmallVec<[(Gc<Thread>, i16); 1]>,
}

struct Queue {
    poll: mio::Poll,
    batch: mio::Events,
}

/// It keeps no thread alive: the scheduler's list does that.
#[derive(Default)]
pub struct Readiness {
    /// Made for the first wait.
    queue: RefCell<Option<Queue>>,
    registrations: RefCell<FxHashMap<i32, Registration>>,
    watch_count: Cell<usize>,
}

fn interest(events: i16) -> Interest {
    [(libc::POLLIN, Interest::READABLE), (libc::POLLOUT, Interest::WRITABLE), (libc::POLLPRI, Interest::PRIORITY)]
        .into_iter()
        .filter(|(bit, _)| events & bit != 0)
        .map(|(_, interest)| interest)
        .reduce(Interest::add)
        .unwrap_or(Interest::PRIORITY)
}

fn concerns(event: &mio::event::Event, events: i16) -> bool {
    event.is_error()
        || events & (libc::POLLIN | libc::POLLPRI) != 0 && (event.is_readable() || event.is_read_closed())
        || events & libc::POLLOUT != 0 && (event.is_writable() || event.is_write_closed())
}

impl Readiness {
    pub fn is_awaited(&self) -> bool {
        self.watch_count.get() > 0
    }

    /// It is readable while there are events to collect.
    pub fn descriptor(&self) -> Option<i32> {
        self.queue.borrow().as_ref().map(|queue| queue.poll.as_raw_fd())
    }

    fn register(&self, fd: i32, events: i16) -> io::Result<()> {
        let mut slot = self.queue.borrow_mut();
        let queue = match &mut *slot {
            Some(queue) => queue,
            None => slot.insert(Queue { poll: mio::Poll::new()?, batch: mio::Events::with_capacity(BATCH) }),
        };
        let (registry, token) = (queue.poll.registry(), Token(fd as usize));
        match registry.register(&mut SourceFd(&fd), token, interest(events)) {
            Err(failure) if failure.kind() == io::ErrorKind::AlreadyExists => {
                registry.reregister(&mut SourceFd(&fd), token, interest(events))
            }
            outcome => outcome,
        }
    }

    /// It is false if the system refuses, as for a regular file. Either way `unwatch` has to follow.
    pub fn watch(&self, thread: Gc<Thread>, watch: Watch) -> bool {
        let mut registrations = self.registrations.borrow_mut();
        let registration = registrations.entry(watch.fd).or_default();
        registration.watchers.push((thread, watch.events));
        self.watch_count.update(|count| count + 1);
        if registration.serial == watch.serial && watch.events & !registration.events == 0 {
            return true;
        }
        let events = registration.watchers.iter().fold(0, |all, (_, events)| all | events);
        let is_registered = self.register(watch.fd, events).is_ok();
        (registration.serial, registration.events) = (watch.serial, if is_registered { events } else { 0 });
        is_registered
    }

    pub fn unwatch(&self, thread: Gc<Thread>, fd: i32) {
        self.watch_count.update(|count| count - 1);
        if let Some(registration) = self.registrations.borrow_mut().get_mut(&fd) {
            registration.watchers.retain(|(watcher, _)| *watcher != thread);
        }
    }

    /// Takes out a descriptor that is about to be closed or replaced, and wakes its watchers.
    pub fn remove(&self, fd: i32, wake: impl FnMut(Gc<Thread>)) {
        let Some(registration) = self.registrations.borrow_mut().remove(&fd) else { return };
        if let Some(queue) = &*self.queue.borrow() {
            _ = queue.poll.registry().deregister(&mut SourceFd(&fd));
        }
        registration.watchers.into_iter().map(|(thread, _)| thread).for_each(wake);
    }

    /// Wakes the watchers of what has become ready. It does not wait.
    pub fn collect(&self, mut wake: impl FnMut(Gc<Thread>)) {
        let (mut queue, registrations) = (self.queue.borrow_mut(), self.registrations.borrow());
        let Some(Queue { poll, batch }) = &mut *queue else { return };
        while poll.poll(batch, Some(Duration::ZERO)).is_ok() {
            for event in batch.iter() {
                let Some(registration) = registrations.get(&(event.token().0 as i32)) else { continue };
                for &(thread, events) in &registration.watchers {
                    if concerns(event, events) {
                        wake(thread);
                    }
                }
            }
            if batch.iter().count() < BATCH {
                break;
            }
        }
    }

    /// In the child of a `fork`, which would otherwise share the queue with its parent.
    pub fn forget_all(&self) {
        self.queue.take();
        self.registrations.take();
        self.watch_count.set(0);
    }
}

/// `poll(2)` for any number of entries, without waiting.
pub fn poll_now(wanted: &mut [libc::pollfd]) {
    loop {
        // SAFETY: the list is as long as is claimed.
        if unsafe { libc::poll(wanted.as_mut_ptr(), wanted.len() as _, 0) } >= 0 {
            return;
        }
        match crate::base::errno::last() {
            libc::EINTR => {}
            // The system takes no more entries than the process may have descriptors.
            libc::EINVAL if wanted.len() > 1 => return wanted.chunks_mut(wanted.len().div_ceil(2)).for_each(poll_now),
            _ => return,
        }
    }
}

/// Blocks the native thread until one of the descriptors is readable, and tells which. It may return early.
pub fn block_until_readable<const N: usize>(fds: [Option<i32>; N], time: Option<Duration>) -> [bool; N] {
    let mut wanted = fds.map(|fd| libc::pollfd { fd: fd.unwrap_or(-1), events: libc::POLLIN, revents: 0 });
    let time = time.map(|it| libc::timespec { tv_sec: it.as_secs() as _, tv_nsec: it.subsec_nanos().into() });
    let time = time.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the list is as long as is claimed, and the time is null or outlives the call.
    unsafe { libc::ppoll(wanted.as_mut_ptr(), N as _, time, std::ptr::null()) };
    wanted.map(|it| it.revents != 0)
}

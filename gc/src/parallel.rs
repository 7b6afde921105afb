//! Spreads a long mark over several threads.
//!
//! Every mark starts on the collecting thread alone, and asks for helpers only once it has lasted and has work to
//! spare. Each worker then goes on using its private vectors. Between batches it sees to it that one packet, the
//! older half of its work, is on offer in its deque. A worker that runs dry takes its own packet back, or steals
//! one, or sleeps until there is one. Marking ends when no worker is active, since only an active one has a packet.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_deque::{Steal, Stealer, Worker};
use parking_lot::{Condvar, Mutex};

use crate::barrier::Unbarriered;
use crate::pool::{self, Claim};
use crate::stats::WorkerStats;
use crate::tracer::{Model, PIECE_WORDS, Slice, Tracer};

/// The steps that a mark takes alone: several times what waking a helper costs.
const SOLO_STEPS: usize = 48 << 10;
/// The steps between two looks at the other workers.
const BATCH_STEPS: usize = 2 << 10;
/// The most pending cells that may be just a chain with its payload.
const CHAIN_WIDTH: usize = 8;
const MAX_THREADS: usize = 64;

/// What marking leaves behind, besides the marks.
#[derive(Default)]
pub(crate) struct Marked {
    pub shares: Vec<WorkerStats>,
    pub unbarriered: Unbarriered,
    handed_back: Vec<usize>,
}

impl Marked {
    fn add(&mut self, seat: usize, mut tracer: Tracer, steals: u64) {
        self.shares.resize(self.shares.len().max(seat + 1), WorkerStats::default());
        self.shares[seat].marked += tracer.marked;
        self.shares[seat].steals += steals;
        self.handed_back.extend(tracer.handed_back.into_iter().flatten());
        self.unbarriered.from_cells.append(&mut tracer.unbarriered);
    }
}

/// Marks all that can be reached from the work in `tracer`.
pub(crate) fn finish_marking<M: Model>(mut tracer: Tracer, model: &M, threads: Option<usize>) -> Marked {
    let mut steps = SOLO_STEPS;
    while tracer.advance(model, steps) {
        steps = BATCH_STEPS;
        let threads = threads.unwrap_or_else(pool::default_threads).min(MAX_THREADS);
        if threads <= 1 {
            steps = usize::MAX;
        } else if has_spare_work(&tracer)
            && let Some(claim) = Claim::try_new()
        {
            return mark_together(tracer, model, threads, claim);
        }
    }
    let mut marked = Marked::default();
    marked.add(0, tracer, 0);
    marked
}

fn mark_together<M: Model>(tracer: Tracer, model: &M, threads: usize, mut claim: Claim) -> Marked {
    let deques: Vec<_> = (0..threads).map(|_| Worker::new_lifo()).collect();
    let team = Team {
        stealers: deques.iter().map(Worker::stealer).collect(),
        deques: Mutex::new(deques.into_iter().map(Some).collect()),
        active: Mutex::new(1),
        sleepers: AtomicUsize::new(0),
        wake: Condvar::new(),
        marked: Mutex::default(),
    };
    let pattern = tracer.sibling();
    let help = |seat| {
        if team.join() {
            let mut tracer = pattern.sibling();
            tracer.handed_back = Some(Vec::new());
            team.work(seat, tracer, model);
        }
    };
    claim.run(threads - 1, &help, || team.work(0, tracer, model));
    let (mut marked, mut last) = (team.marked.into_inner(), pattern);
    last.cells = std::mem::take(&mut marked.handed_back);
    while last.advance(model, usize::MAX) {}
    marked.add(0, last, 0);
    marked
}

enum Packet {
    Cells(Vec<usize>),
    Slices(Vec<Slice>),
}

/// A chain keeps only a few cells pending, and handing those over would cost more than tracing them.
fn has_spare_work(tracer: &Tracer) -> bool {
    tracer.cells.len() > CHAIN_WIDTH || !tracer.slices.is_empty()
}

/// Splits off the oldest work, which in a depth-first walk leads to the most cells.
fn split(tracer: &mut Tracer) -> Packet {
    // Bounded, because a packet is copied and may never be stolen.
    const MAX_ITEMS: usize = 4096;
    fn half<T>(items: &mut Vec<T>) -> Vec<T> {
        if items.len() > 2 * MAX_ITEMS {
            items.split_off(items.len() - MAX_ITEMS)
        } else {
            items.drain(..items.len().div_ceil(2)).collect()
        }
    }
    match &mut tracer.slices[..] {
        [] => Packet::Cells(half(&mut tracer.cells)),
        [only] if only.len > 2 * PIECE_WORDS => Packet::Slices(vec![only.take_front(only.len / 2)]),
        _ => Packet::Slices(half(&mut tracer.slices)),
    }
}

struct Team {
    stealers: Vec<Stealer<Packet>>,
    /// Each waits here for the worker of its seat.
    deques: Mutex<Vec<Option<Worker<Packet>>>>,
    /// The workers that may have work. Zero is final.
    active: Mutex<usize>,
    sleepers: AtomicUsize,
    wake: Condvar,
    marked: Mutex<Marked>,
}

/// Ends marking when a worker leaves, so that a panic in one does not leave the others asleep.
struct Dismiss<'a>(&'a Team);

impl Drop for Dismiss<'_> {
    fn drop(&mut self) {
        *self.0.active.lock() = 0;
        self.0.wake.notify_all();
    }
}

impl Team {
    /// Counts a helper in, unless it comes too late.
    fn join(&self) -> bool {
        let mut active = self.active.lock();
        *active += usize::from(*active > 0);
        *active > 0
    }

    fn work<M: Model>(&self, seat: usize, mut tracer: Tracer, model: &M) {
        let _dismiss = Dismiss(self);
        let deque = self.deques.lock()[seat].take().expect("one worker per seat");
        let mut steals = 0;
        loop {
            while tracer.advance(model, BATCH_STEPS) {
                if deque.is_empty() && has_spare_work(&tracer) {
                    deque.push(split(&mut tracer));
                }
                if self.sleepers.load(Relaxed) > 0 && !deque.is_empty() {
                    self.wake.notify_one();
                }
            }
            match deque.pop().or_else(|| self.steal(seat).inspect(|_| steals += 1)) {
                Some(Packet::Cells(cells)) => tracer.cells.extend(cells),
                Some(Packet::Slices(slices)) => tracer.slices.extend(slices),
                None if self.sleep() => {}
                None => return self.marked.lock().add(seat, tracer, steals),
            }
        }
    }

    fn steal(&self, seat: usize) -> Option<Packet> {
        loop {
            let others = self.stealers[seat + 1..].iter().chain(&self.stealers[..seat]);
            match others.map(Stealer::steal).collect() {
                Steal::Success(packet) => return Some(packet),
                Steal::Empty => return None,
                Steal::Retry => std::hint::spin_loop(),
            }
        }
    }

    /// Waits for an offer, and tells whether marking goes on. A missed offer is repeated after the next batch.
    fn sleep(&self) -> bool {
        let mut active = self.active.lock();
        *active = active.saturating_sub(1);
        if *active > 0 {
            self.sleepers.fetch_add(1, Relaxed);
            self.wake.wait(&mut active);
            self.sleepers.fetch_sub(1, Relaxed);
        }
        *active += usize::from(*active > 0);
        *active > 0
    }
}

//! The heap as its client sees it between collections.
//!
//! The fast path touches one [`Cursor`]. Everything else, from finding free cells to deciding that a collection is
//! due, happens once per run. A new heap maps nothing.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::allocator::{Allocator, Cursor};
use crate::barrier::RememberedSet;
use crate::block::Block;
use crate::chunk::is_available;
use crate::class::{SIZE_CLASSES, class_size, rounded_size, size_class};
use crate::policy::Policy;
use crate::sampling::{self, AllocationObserver, Sampling};
use crate::space::Space;
use crate::stats::{Collection, Stats};

/// A run is short enough to be still in the first-level cache, from its zeroing, when it is filled.
const RUN_BYTES: usize = 8 << 10;

/// Requests from this size on are refused even where the OS would promise the memory.
const ABSURD_BYTES: usize = 1 << 38;

/// Smaller requests are not worth asking the OS about.
const PROBED_BYTES: usize = 8 << 20;

/// The settings of a heap.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Asks for a collection after this many allocations.
    pub stress: Option<usize>,
    /// Checks the heap and the write barrier at each collection, and poisons freed cells.
    pub verify: bool,
    /// How many threads may mark, the collecting one included. By default one per core, up to eight.
    pub threads: Option<usize>,
    /// The most memory that cells may take, with what they own outside the heap. See [`Heap::take_exhausted`].
    pub max_bytes: Option<usize>,
}

/// A garbage-collected heap. It starts with one [`Cursor`] per size class, for compiled code to bump.
#[repr(C)]
pub struct Heap {
    cursors: [Cursor; SIZE_CLASSES],
    pub(crate) allocator: RefCell<Allocator>,
    pub(crate) policy: RefCell<Policy>,
    pub(crate) stats: RefCell<Stats>,
    pub(crate) log: RefCell<Option<Vec<Collection>>>,
    /// Chunks point to this, so it must not move with the heap.
    pub(crate) remembered: Rc<RememberedSet>,
    pub(crate) verify: bool,
    pub(crate) threads: Option<usize>,
    alarm: Arc<AtomicUsize>,
    sampling: RefCell<Option<Box<Sampling>>>,
}

// SAFETY: the `Rc` is never cloned, and only the heap's own chunks point into it.
unsafe impl Send for Heap {}

impl Heap {
    /// Makes an empty heap, which stores `usize::MAX` in `alarm` while a collection is due.
    pub fn new(config: Config, alarm: Arc<AtomicUsize>) -> Heap {
        let remembered = Rc::new(RememberedSet::default());
        Heap {
            cursors: std::array::from_fn(|_| Cursor::default()),
            allocator: RefCell::new(Allocator::new(Space::new(Rc::as_ptr(&remembered)))),
            policy: RefCell::new(Policy::new(config.stress, config.max_bytes)),
            stats: RefCell::default(),
            log: RefCell::default(),
            remembered,
            verify: config.verify,
            threads: config.threads,
            alarm,
            sampling: RefCell::default(),
        }
    }

    /// Allocates a zeroed cell of at least `bytes`. Aborts the process if there is no memory.
    #[inline]
    pub fn allocate(&self, bytes: usize) -> *mut u8 {
        match size_class(bytes) {
            Some(class) => self.bump(class).unwrap_or_else(|| self.refill(class)),
            None => self.allocate_large(bytes).unwrap_or_else(|| out_of_memory(bytes)),
        }
    }

    /// Allocates a zeroed cell of at least `bytes`, unless that is absurd or the OS refuses.
    #[inline]
    pub fn try_allocate(&self, bytes: usize) -> Option<*mut u8> {
        match size_class(bytes) {
            Some(class) => self.bump(class).or_else(|| self.try_refill(class)),
            None => self.allocate_large(bytes),
        }
    }

    /// Whether the limit and the OS would now allow a cell of `bytes`. Nothing stays allocated.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.could_hold(bytes)
            && bytes <= self.policy.borrow().limit.room()
            && (bytes < PROBED_BYTES || is_available(bytes + PROBED_BYTES))
    }

    /// Whether a cell of `bytes` would be allowed in an empty heap.
    pub fn could_hold(&self, bytes: usize) -> bool {
        bytes < self.max_bytes().unwrap_or(usize::MAX).min(ABSURD_BYTES)
    }

    /// Announces a request that is likely to come, and cannot fail then. If the OS would refuse it, the heap is
    /// exhausted now.
    #[inline]
    pub fn expect_request(&self, bytes: usize) {
        if bytes >= PROBED_BYTES {
            let mut policy = self.policy.borrow_mut();
            policy.limit.probe(bytes);
            self.alarm_if_due(&policy);
        }
    }

    /// [`Config::max_bytes`].
    pub fn max_bytes(&self) -> Option<usize> {
        self.policy.borrow().limit.max_bytes()
    }

    /// Changes [`Config::max_bytes`], and forgets that the heap was exhausted.
    pub fn set_max_bytes(&self, max_bytes: Option<usize>) {
        let mut policy = self.policy.borrow_mut();
        policy.limit.set_max_bytes(max_bytes);
        self.alarm_if_due(&policy);
    }

    /// Whether a collection is due because of the limit. It may still be after a minor one.
    #[inline]
    pub fn is_over_limit(&self) -> bool {
        self.policy.borrow().limit.is_due()
    }

    /// Whether the last full collection left more than the limit, or the OS nearly out of memory.
    pub fn is_exhausted(&self) -> bool {
        self.policy.borrow().limit.is_exhausted()
    }

    /// Like [`Heap::is_exhausted`], but true only once for each such collection.
    #[inline]
    pub fn take_exhausted(&self) -> bool {
        self.policy.borrow_mut().limit.take_exhausted()
    }

    #[inline(always)]
    fn bump(&self, class: usize) -> Option<*mut u8> {
        let cursor = &self.cursors[class];
        let cell = cursor.next.get();
        let end = cell + class_size(class);
        if end > cursor.limit.get() {
            return None;
        }
        cursor.next.set(end);
        Some(cell as *mut u8)
    }

    /// The slow path of allocation: returns one zeroed cell of `class`, and renews its cursor. Aborts the process
    /// if there is no memory.
    #[cold]
    #[inline(never)]
    pub fn refill(&self, class: usize) -> *mut u8 {
        self.bump(class).or_else(|| self.try_refill(class)).unwrap_or_else(|| out_of_memory(class_size(class)))
    }

    #[inline(never)]
    fn try_refill(&self, class: usize) -> Option<*mut u8> {
        let mut policy = self.policy.borrow_mut();
        // One-cell runs bring every allocation here to be counted.
        let mut limit = if policy.is_stressed() { 1 } else { RUN_BYTES };
        let mut sampling = self.sampling.borrow_mut();
        if let Some(sampling) = &mut *sampling {
            limit = limit.min(sampling.sample_if_due(class));
        }
        let (start, end) = self.allocator.borrow_mut().next_run(class, limit)?;
        if let Some(sampling) = &mut *sampling {
            sampling.spend(class, end - start);
        }
        self.cursors[class].next.set(start + class_size(class));
        self.cursors[class].limit.set(end);
        self.charge(&mut policy, end - start);
        Some(start as *mut u8)
    }

    #[inline(never)]
    fn allocate_large(&self, bytes: usize) -> Option<*mut u8> {
        if bytes >= ABSURD_BYTES {
            return None;
        }
        let size = rounded_size(bytes);
        let cell = self.allocator.borrow_mut().allocate_large(size)?;
        self.charge(&mut self.policy.borrow_mut(), size);
        self.sample_other(size);
        Some(cell)
    }

    #[inline]
    fn sample_other(&self, bytes: usize) {
        if let Some(sampling) = &mut *self.sampling.borrow_mut() {
            sampling.spend(sampling::OTHER, bytes);
            sampling.sample_if_due(sampling::OTHER);
        }
    }

    /// Has `observer` told of an allocation in about every `interval` bytes, or with none ends that.
    pub fn observe_allocations(&self, interval: usize, observer: Option<AllocationObserver>) {
        self.return_runs();
        self.sampling.replace(observer.map(|observer| Box::new(Sampling::new(interval, observer))));
    }

    #[inline]
    fn charge(&self, policy: &mut Policy, bytes: usize) {
        let space = &mut self.allocator.borrow_mut().space;
        policy.charge(bytes);
        policy.limit.set_block_bytes(space.used_bytes());
        if std::mem::take(&mut space.has_grown) {
            policy.limit.probe(0);
        }
        self.alarm_if_due(policy);
    }

    /// Replaces the sum of all that was noted with what the live cells own. Call it from `after_marking`.
    pub fn set_external_bytes(&self, bytes: usize) {
        self.policy.borrow_mut().set_external_bytes(bytes);
    }

    /// What cells are known to own outside the heap. There is no answer in the middle of the heap's own work.
    pub fn external_bytes(&self) -> Option<usize> {
        self.policy.try_borrow().ok().map(|policy| policy.limit.external_bytes())
    }

    /// Takes back memory that was noted, and has been freed.
    pub fn release_external(&self, bytes: usize) {
        self.policy.borrow_mut().release_external(bytes);
    }

    /// Counts memory that a cell owns outside the heap towards the next collection, and the limit.
    pub fn note_external(&self, bytes: usize) {
        let mut policy = self.policy.borrow_mut();
        policy.charge_external(bytes);
        self.alarm_if_due(&policy);
        self.sample_other(bytes);
    }

    #[inline]
    fn alarm_if_due(&self, policy: &Policy) {
        if policy.is_due() {
            self.alarm.store(usize::MAX, Relaxed);
        }
    }

    /// Gives all free blocks back to the OS, also those that the heap expects to use again.
    pub fn release_idle(&self) {
        self.allocator.borrow_mut().space.trim(0);
    }

    /// Whether a collection is due.
    pub fn wants_collection(&self) -> bool {
        self.policy.borrow().is_due()
    }

    /// Changes [`Config::stress`].
    pub fn set_stress(&self, stress: Option<usize>) {
        self.return_runs();
        self.policy.borrow_mut().set_stress(stress);
    }

    /// Empties the cursors, so that the blocks alone tell which cells are allocated.
    pub(crate) fn return_runs(&self) {
        for (class, cursor) in self.cursors.iter().enumerate() {
            let (next, limit) = (cursor.next.take(), cursor.limit.take());
            if next < limit {
                self.allocator.borrow_mut().return_run(class, next);
                self.policy.borrow_mut().refund(limit - next);
                if let Some(sampling) = &mut *self.sampling.borrow_mut() {
                    sampling.refund(class, limit - next);
                }
            }
        }
    }

    /// Visits the cells that are allocated now, reachable or not. `f` may allocate, but after a collection the
    /// cells still to come may be free.
    pub fn for_each_cell(&self, f: impl FnMut(*mut u8)) {
        self.return_runs();
        let cells: Vec<_> = self.allocator.borrow().space.blocks().flat_map(Block::allocated_cells).collect();
        cells.into_iter().for_each(f);
    }

    /// Gives the collections that were logged since the last call, and logs further ones if `goes_on`.
    pub fn take_log(&self, goes_on: bool) -> Vec<Collection> {
        self.log.replace(goes_on.then(Vec::new)).unwrap_or_default()
    }

    /// The heap's counters as they are now.
    pub fn stats(&self) -> Stats {
        let allocator = self.allocator.borrow();
        let runs = self.cursors.iter().map(|cursor| cursor.limit.get() - cursor.next.get());
        let unused: usize = runs.clone().sum();
        let open_runs = runs.enumerate().filter(|&(_, bytes)| bytes > 0);
        let unused_cells: usize = open_runs.map(|(class, bytes)| bytes / class_size(class)).sum();
        let young_cells = allocator.young_cells - unused_cells;
        Stats {
            allocated_bytes: self.policy.borrow().allocated_bytes() - unused as u64,
            allocated_cells: allocator.earlier_cells + young_cells as u64,
            live_cells: allocator.old_cells + young_cells,
            old_cells: allocator.old_cells,
            capacity: allocator.space.capacity,
            live_bytes: allocator.old_bytes,
            heap_bytes: allocator.space.resident_bytes(),
            peak_bytes: allocator.space.peak_bytes,
            ..self.stats.borrow().clone()
        }
    }
}

#[cold]
fn out_of_memory(bytes: usize) -> ! {
    handle_alloc_error(Layout::from_size_align(bytes, 8).unwrap_or(Layout::new::<u64>()))
}

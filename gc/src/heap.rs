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
use crate::block::{BLOCK_SIZE, Block};
use crate::chunk::Chunk;
use crate::class::{SIZE_CLASSES, class_size, rounded_size, size_class};
use crate::policy::Policy;
use crate::space::Space;
use crate::stats::Stats;

/// A run is short enough to be still in the first-level cache, from its zeroing, when it is filled.
const RUN_BYTES: usize = 8 << 10;

/// Requests from this size on are refused even where the OS would promise the memory.
const ABSURD_BYTES: usize = 1 << 38;

/// The settings of a heap.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Asks for a collection after this many allocations.
    pub stress: Option<usize>,
    /// Checks the heap and the write barrier at each collection, and poisons freed cells.
    pub verify: bool,
    /// How many threads may mark, the collecting one included. By default one per core, up to eight.
    pub threads: Option<usize>,
}

/// A garbage-collected heap. It starts with one [`Cursor`] per size class, for compiled code to bump.
#[repr(C)]
pub struct Heap {
    cursors: [Cursor; SIZE_CLASSES],
    pub(crate) allocator: RefCell<Allocator>,
    pub(crate) policy: RefCell<Policy>,
    pub(crate) stats: RefCell<Stats>,
    /// Chunks point to this, so it must not move with the heap.
    pub(crate) remembered: Rc<RememberedSet>,
    pub(crate) verify: bool,
    pub(crate) threads: Option<usize>,
    alarm: Arc<AtomicUsize>,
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
            policy: RefCell::new(Policy::new(config.stress)),
            stats: RefCell::default(),
            remembered,
            verify: config.verify,
            threads: config.threads,
            alarm,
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

    /// Whether the OS would now give the memory for a large cell of `bytes`. Nothing stays allocated.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes < ABSURD_BYTES && Chunk::map(rounded_size(bytes).div_ceil(BLOCK_SIZE), std::ptr::null(), false).is_some()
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
        let limit = if policy.is_stressed() { 1 } else { RUN_BYTES };
        let (start, end) = self.allocator.borrow_mut().next_run(class, limit)?;
        self.cursors[class].next.set(start + class_size(class));
        self.cursors[class].limit.set(end);
        policy.charge(end - start);
        self.alarm_if_due(&policy);
        Some(start as *mut u8)
    }

    #[inline(never)]
    fn allocate_large(&self, bytes: usize) -> Option<*mut u8> {
        if bytes >= ABSURD_BYTES {
            return None;
        }
        let size = rounded_size(bytes);
        let cell = self.allocator.borrow_mut().allocate_large(size)?;
        let mut policy = self.policy.borrow_mut();
        policy.charge(size);
        self.alarm_if_due(&policy);
        Some(cell)
    }

    /// Counts memory that a cell owns outside the heap towards the next collection.
    pub fn note_external(&self, bytes: usize) {
        let mut policy = self.policy.borrow_mut();
        policy.charge_external(bytes);
        self.alarm_if_due(&policy);
    }

    #[inline]
    fn alarm_if_due(&self, policy: &Policy) {
        if policy.is_due() {
            self.alarm.store(usize::MAX, Relaxed);
        }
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

    /// The heap's counters as they are now.
    pub fn stats(&self) -> Stats {
        let allocator = self.allocator.borrow();
        let unused: usize = self.cursors.iter().map(|cursor| cursor.limit.get() - cursor.next.get()).sum();
        Stats {
            allocated_bytes: self.policy.borrow().allocated_bytes() - unused as u64,
            live_bytes: allocator.old_bytes,
            heap_bytes: allocator.space.resident_bytes(),
            ..self.stats.borrow().clone()
        }
    }
}

#[cold]
fn out_of_memory(bytes: usize) -> ! {
    handle_alloc_error(Layout::from_size_align(bytes, 8).unwrap_or(Layout::new::<u64>()))
}

//! Marking on one thread.
//!
//! A cell is marked when it is first seen and then waits on a plain vector to be traced, so nothing recurses. On
//! its way from the vector to [`Model::trace`] it passes through a short queue, which gives a prefetch time to
//! arrive. A cell close to the one just traced skips the queue: a structure built in one go lies in about the order
//! of a depth-first walk, and the queue would break that one stream of memory into many.
//!
//! A long slice of words waits on a second vector and is scanned piece by piece, which keeps the first one short
//! and lets other workers take a part.
//!
//! The same loop runs on every worker. Two that reach an unmarked cell at the same moment both trace it, which is
//! cheaper than an atomic instruction for every cell.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::barrier::{OLD, WATCHED};
use crate::block::{Epoch, mark_address, mark_of};
use crate::space::Space;
use crate::verify;

/// The number of cells being prefetched.
const PREFETCH_DEPTH: usize = 16;

/// A cell within this many bytes of the one just traced is traced at once.
const NEARBY: usize = 4096;

/// How far ahead such a walk is prefetched, in both directions since it may go either way.
const LOOKAHEAD: usize = 2048;

/// The most words that are scanned in one go.
pub(crate) const PIECE_WORDS: usize = 256;

/// The layout of the client's cells.
///
/// # Safety
/// `trace` reports every cell that `cell` keeps alive, and as precise pointers only allocated cells of its heap.
pub unsafe trait Model: Sync {
    /// Reports the references in `cell`.
    ///
    /// This may run on any thread, and for one cell more than once in a collection, even concurrently. A
    /// conservative scan may bring any allocated cell here: one that is still all zeroes, or a leaf.
    ///
    /// # Safety
    /// `cell` is allocated.
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer);

    /// Whether code that has `cell` on its stack writes to it without barriers. If a conservative scan finds such a
    /// cell, it is traced even if old, and is in the remembered set afterwards.
    ///
    /// # Safety
    /// `cell` is allocated.
    unsafe fn stays_remembered(&self, cell: *mut u8) -> bool;
}

/// What a tracer does with a precise pointer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Mark,
    /// Checks that it is a cell, then marks it.
    CheckedMark,
    /// Only lists it in `cells`.
    List,
}

/// Words that are yet to be scanned.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    start: usize,
    pub len: usize,
}

impl Slice {
    #[inline(always)]
    fn words(self) -> impl Iterator<Item = u64> {
        // SAFETY: slices come from `Tracer::words`, whose caller keeps them readable.
        (0..self.len).map(move |index| unsafe { *(self.start as *const u64).add(index) })
    }

    /// Cuts off the first `len` words.
    pub fn take_front(&mut self, len: usize) -> Slice {
        let front = Slice { start: self.start, len: len.min(self.len) };
        self.start += front.len * 8;
        self.len -= front.len;
        front
    }
}

/// Receives references from the roots and from [`Model::trace`].
pub struct Tracer<'a> {
    /// Marked, but not yet traced.
    pub(crate) cells: Vec<usize>,
    pub(crate) slices: Vec<Slice>,
    pub(crate) epoch: Epoch,
    pub(crate) mode: Mode,
    pub(crate) marked: u64,
    pub(crate) unbarriered: Vec<usize>,
    pub(crate) space: &'a Space,
    pub(crate) model: &'a dyn Model,
}

#[inline(always)]
fn is_pointer(word: u64) -> bool {
    word & 7 == 0 && word != 0
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(space: &'a Space, model: &'a dyn Model, epoch: Epoch, mode: Mode) -> Self {
        Tracer { cells: Vec::new(), slices: Vec::new(), epoch, mode, marked: 0, unbarriered: Vec::new(), space, model }
    }

    /// Keeps a cell alive, with all that it refers to. A word that is zero or not a multiple of 8 is ignored.
    #[inline(always)]
    pub fn word(&mut self, word: u64) {
        if self.mark_word(word) {
            self.cells.push(word as usize);
        }
    }

    /// Like [`Tracer::word`], for a cell that need not be traced.
    #[inline(always)]
    pub fn leaf(&mut self, word: u64) {
        if self.mark_word(word) {
            self.marked += 1;
        }
    }

    /// Like [`Tracer::word`], for each of `len` words.
    ///
    /// # Safety
    /// The words stay readable and unchanged until marking ends.
    #[inline(always)]
    pub unsafe fn words(&mut self, start: *const u64, len: usize) {
        let slice = Slice { start: start as usize, len };
        if len > PIECE_WORDS && self.mode != Mode::List {
            self.slices.push(slice);
        } else {
            self.scan(slice);
        }
    }

    #[inline(always)]
    fn scan(&mut self, slice: Slice) {
        for word in slice.words() {
            self.word(word);
        }
    }

    #[inline(always)]
    fn mark_word(&mut self, word: u64) -> bool {
        is_pointer(word) && (self.mode == Mode::Mark || self.inspect(word as usize)) && self.mark(word as usize)
    }

    /// Tells whether to go on and mark `cell`.
    #[cold]
    #[inline(never)]
    fn inspect(&mut self, cell: usize) -> bool {
        if self.mode == Mode::List {
            self.cells.push(cell);
            return false;
        }
        verify::check_pointer(self.space, cell);
        true
    }

    /// Marks an allocated cell, and tells whether it was unmarked.
    #[inline(always)]
    pub(crate) fn mark(&mut self, cell: usize) -> bool {
        // SAFETY: tracers exist only within `collect`, whose caller and model vouch for the cell.
        let mark = unsafe { mark_of(cell) };
        let before = mark.load(Relaxed);
        if before == self.epoch.0 {
            return false;
        }
        mark.store(self.epoch.0, Relaxed);
        // An old cell has its flags already, so a full collection does not write to it.
        if before == 0 {
            // SAFETY: byte 0 of a cell is the collector's.
            unsafe { AtomicU8::from_ptr(cell as *mut u8) }.store(OLD | WATCHED, Relaxed);
        }
        true
    }

    /// Does about `steps` cells' worth of work, and tells whether more is left.
    #[inline(never)]
    pub(crate) fn advance<M: Model>(&mut self, model: &M, steps: usize) -> bool {
        let mut done = 0;
        while done < steps {
            done += self.trace_cells(model, steps - done);
            if self.cells.is_empty() {
                let Some(slice) = self.slices.last_mut() else { return false };
                let piece = slice.take_front(PIECE_WORDS);
                if slice.len == 0 {
                    self.slices.pop();
                }
                // In a large heap, scattered cells have scattered marks. A word that is no pointer does no harm.
                piece.words().for_each(|word| prefetch(mark_address(word as usize) as usize));
                self.scan(piece);
                done += piece.len / 4;
            }
        }
        true
    }

    /// Traces up to `limit` cells, and returns how many.
    #[inline(always)]
    fn trace_cells<M: Model>(&mut self, model: &M, limit: usize) -> usize {
        let mut queue = [0; PREFETCH_DEPTH];
        let (mut entered, mut left) = (0, 0);
        let (mut previous, mut remaining) = (0, limit);
        loop {
            let cell = if remaining > 0
                && let Some(cell) = self.cells.pop()
            {
                remaining -= 1;
                if cell.wrapping_sub(previous).wrapping_add(NEARBY) < 2 * NEARBY {
                    prefetch(cell - LOOKAHEAD);
                    prefetch(cell + LOOKAHEAD);
                    cell
                } else {
                    prefetch(cell);
                    let oldest = std::mem::replace(&mut queue[entered % PREFETCH_DEPTH], cell);
                    entered += 1;
                    if entered - left <= PREFETCH_DEPTH {
                        continue;
                    }
                    left += 1;
                    oldest
                }
            } else if left < entered {
                left += 1;
                queue[(left - 1) % PREFETCH_DEPTH]
            } else {
                self.marked += (limit - remaining) as u64;
                return limit - remaining;
            };
            previous = cell;
            // SAFETY: only allocated cells are queued.
            unsafe { model.trace(cell as *mut u8, self) };
        }
    }
}

#[inline(always)]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect but on the cache.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch has no effect but on the cache.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

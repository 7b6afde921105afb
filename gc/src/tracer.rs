//! Marking on one thread.
//!
//! A cell is marked when it is first seen and then waits on a stack to be traced, so nothing recurses. On
//! its way from the stack to [`Model::trace`] it passes through a short queue, which gives a prefetch time to
//! arrive. A cell close to the one just traced skips the queue: a structure built in one go lies in about the order
//! of a depth-first walk, and the queue would break that one stream of memory into many.
//!
//! A long slice of words waits on a vector of its own and is scanned piece by piece, which keeps the stack short
//! and lets other workers take a part.
//!
//! The same loop runs on every worker. Two that reach an unmarked cell at the same moment both trace it, which is
//! cheaper than an atomic instruction for every cell.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::barrier::{OLD, WATCHED};
use crate::block::{Epoch, mark_address, mark_of};
use crate::space::Space;
use crate::token::TokenMarks;
use crate::verify;

/// The number of cells being prefetched.
const PREFETCH_DEPTH: usize = 16;

/// A cell within this many bytes of the one just traced is traced at once.
const NEARBY: usize = 4096;

/// How far ahead such a walk is prefetched, in both directions since it may go either way.
const LOOKAHEAD: usize = 2048;

/// A piece whose first cell is this far from the one just traced is taken to point all over the heap.
const SCATTERED: usize = 256 << 10;

/// The most words that are scanned in one go.
pub(crate) const PIECE_WORDS: usize = 256;

/// The cells that wait on the native stack, whose top stays in a register. Older ones wait in `Tracer::cells`.
const NEAR_STACK: usize = 4 * PIECE_WORDS;

/// The layout of the client's cells.
///
/// # Safety
/// `trace` reports every cell that `cell` keeps alive, and as precise pointers only allocated cells of its heap.
pub unsafe trait Model: Sync {
    /// Reports the references in `cell`. Returning a row of them is quicker than giving it to the tracer.
    ///
    /// This may run on any thread, and for one cell more than once in a collection, even concurrently. A
    /// conservative scan may bring any allocated cell here: one that is still all zeroes, or a leaf.
    ///
    /// # Safety
    /// `cell` is allocated.
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer) -> Slice;

    /// Whether code that has `cell` on its stack writes to it without barriers. If a conservative scan finds such a
    /// cell, it is traced even if old, and is in the remembered set afterwards.
    ///
    /// # Safety
    /// `cell` is allocated.
    unsafe fn stays_remembered(&self, cell: *mut u8) -> bool;

    /// Whether `trace` treats all cells that start with `first_word` alike: it returns the same number of words from
    /// the second on, and reports the same besides. A run of such cells is then traced with one call.
    #[inline(always)]
    fn is_uniform(&self, _first_word: u64) -> bool {
        false
    }

    /// One more than the highest number of a token.
    fn token_count(&self) -> usize {
        0
    }

    /// In a full collection, reports the tokens that a word of a conservative scan may hold.
    fn trace_ambiguous(&self, word: u64, tracer: &mut Tracer) {
        tracer.token(word);
    }

    /// In a full collection, reports what a number given to [`Tracer::index`] stands for.
    fn trace_index(&self, _index: u32, _tracer: &mut Tracer) {}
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
pub struct Slice {
    start: usize,
    pub(crate) len: usize,
}

impl Slice {
    pub const EMPTY: Slice = Slice { start: 0, len: 0 };

    /// # Safety
    /// The words stay readable and unchanged until marking ends.
    #[inline(always)]
    pub unsafe fn new(start: *const u64, len: usize) -> Slice {
        Slice { start: start as usize, len }
    }

    #[inline(always)]
    fn words(self) -> impl Iterator<Item = u64> {
        // SAFETY: the caller of `new` keeps the words readable.
        (0..self.len).map(move |index| unsafe { *(self.start as *const u64).add(index) })
    }

    /// Cuts off the first `len` words.
    pub(crate) fn take_front(&mut self, len: usize) -> Slice {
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
    is_full: bool,
    tokens: TokenMarks<'a>,
    /// What `is_news` was last given.
    latest: u64,
    pub(crate) marked: u64,
    pub(crate) unbarriered: Vec<usize>,
    /// What a helper has left to the collecting thread. That one has no such list.
    pub(crate) handed_back: Option<Vec<usize>>,
    pub(crate) space: &'a Space,
    pub(crate) model: &'a dyn Model,
}

#[inline(always)]
fn is_pointer(word: u64) -> bool {
    // One test in place of two: zero borrows from the top bit, which no address has.
    word.wrapping_sub(8) & (1 << 63 | 7) == 0
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(space: &'a Space, model: &'a dyn Model, epoch: Epoch, mode: Mode) -> Self {
        let (cells, slices, unbarriered, handed_back, tokens, latest, marked) = Default::default();
        Tracer {
            cells,
            slices,
            epoch,
            mode,
            is_full: false,
            tokens,
            latest,
            marked,
            unbarriered,
            handed_back,
            space,
            model,
        }
    }

    pub(crate) fn for_full_collection(self, tokens: TokenMarks<'a>) -> Self {
        Tracer { is_full: true, tokens, ..self }
    }

    /// One for the same mark, with no work.
    pub(crate) fn sibling(&self) -> Self {
        let fresh = Tracer::new(self.space, self.model, self.epoch, self.mode);
        Tracer { is_full: self.is_full, tokens: self.tokens, ..fresh }
    }

    /// For a cell that only the collecting thread may trace. On any other this is true, and that one will get the cell.
    ///
    /// # Safety
    /// `cell` is the one that is being traced.
    pub unsafe fn hand_back(&mut self, cell: *const u8) -> bool {
        self.handed_back.as_mut().map(|cells| cells.push(cell as usize)).is_some()
    }

    /// Whether old cells and tokens are being marked too.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Whether the collection is full and `key` differs from the last one. Neighbours are mostly alike, so this spares
    /// a model from reporting what they share, such as a class, for each of them.
    #[inline(always)]
    pub fn is_news(&mut self, key: u64) -> bool {
        let is_news = self.is_full && self.latest != key;
        if is_news {
            self.latest = key;
        }
        is_news
    }

    /// Keeps a cell alive, with all that it refers to, or else a token. A word that is zero or not a multiple of 8 is
    /// no cell.
    #[inline(always)]
    pub fn word(&mut self, word: u64) {
        if !is_pointer(word) {
            self.token(word);
        } else if self.mark_word(word) {
            self.cells.push(word as usize);
        }
    }

    /// Keeps `word` alive if it is a token.
    #[inline(always)]
    pub fn token(&mut self, word: u64) {
        self.tokens.mark(word);
    }

    /// Has a full collection pass `index` to [`Model::trace_index`].
    #[inline]
    pub fn index(&mut self, index: u32) {
        if self.is_full {
            self.model.trace_index(index, self);
        }
    }

    /// Like [`Tracer::word`], for a cell that need not be traced.
    #[inline(always)]
    pub fn leaf(&mut self, word: u64) {
        if self.mark_word(word) {
            self.marked += 1;
        }
    }

    /// Like [`Tracer::word`], for each word.
    #[inline(never)]
    pub fn words(&mut self, slice: Slice) {
        if slice.len > PIECE_WORDS && self.mode != Mode::List {
            self.slices.push(slice);
        } else {
            slice.words().for_each(|word| self.word(word));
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
        mark(cell, self.epoch)
    }

    /// Does about `steps` cells' worth of work, and tells whether more is left.
    #[inline(never)]
    pub(crate) fn advance<M: Model>(&mut self, model: &M, steps: usize) -> bool {
        let (mut stack, mut depth) = ([MaybeUninit::<usize>::uninit(); NEAR_STACK], 0);
        let (mut queue, mut entered, mut left) = ([0; PREFETCH_DEPTH], 0, 0);
        let (mut previous, mut remaining, mut scanning) = (0usize, steps, 0);
        // No marked cell starts with a zero.
        let (mut uniform_word, mut uniform_len) = (0, 0);
        let epoch = self.epoch;
        // Only `words` checks pointers.
        let longest = if self.mode == Mode::Mark { PIECE_WORDS } else { 0 };
        while remaining > 0 {
            let popped = if depth > 0 {
                depth -= 1;
                // SAFETY: the stack is filled up to its depth.
                Some(unsafe { stack.get_unchecked(depth).assume_init() })
            } else {
                self.cells.pop()
            };
            let cell = match popped {
                Some(cell) if cell.wrapping_sub(previous).wrapping_add(NEARBY) < 2 * NEARBY => {
                    prefetch(cell - LOOKAHEAD);
                    prefetch(cell + LOOKAHEAD);
                    cell
                }
                Some(cell) => {
                    prefetch(cell);
                    let oldest = std::mem::replace(&mut queue[entered % PREFETCH_DEPTH], cell);
                    entered += 1;
                    if entered - left <= PREFETCH_DEPTH {
                        continue;
                    }
                    left += 1;
                    oldest
                }
                None if left < entered => {
                    left += 1;
                    queue[(left - 1) % PREFETCH_DEPTH]
                }
                None => 0,
            };
            let row = if cell != 0 {
                (previous, remaining) = (cell, remaining - 1);
                // SAFETY: only allocated cells are queued.
                let first_word = unsafe { *(cell as *const u64) };
                if first_word == uniform_word {
                    Slice { start: cell + 8, len: uniform_len }
                } else {
                    // SAFETY: as above.
                    let row = unsafe { model.trace(cell as *mut u8, self) };
                    if model.is_uniform(first_word) {
                        (uniform_word, uniform_len) = (first_word, row.len);
                    }
                    row
                }
            } else if let Some(piece) = self.next_piece(previous) {
                // Scanning is work too, though it marks nothing.
                let charged = (piece.len / 16).min(remaining);
                (remaining, scanning) = (remaining - charged, scanning + charged);
                piece
            } else {
                break;
            };
            if row.len > longest {
                self.words(row);
                continue;
            }
            if depth > NEAR_STACK - PIECE_WORDS {
                // SAFETY: the stack is filled up to its depth.
                unsafe { self.spill(&stack[..depth]) };
                depth = 0;
            }
            for word in row.words() {
                if !is_pointer(word) {
                    self.token(word);
                } else if mark(word as usize, epoch) {
                    // SAFETY: there is room for the longest row.
                    unsafe { stack.get_unchecked_mut(depth) }.write(word as usize);
                    depth += 1;
                }
            }
        }
        self.marked += (steps - remaining - scanning) as u64;
        // SAFETY: the stack is filled up to its depth.
        unsafe { self.spill(&stack[..depth]) };
        self.cells.extend((left..entered).map(|index| queue[index % PREFETCH_DEPTH]));
        !self.cells.is_empty() || !self.slices.is_empty()
    }

    /// # Safety
    /// All of `cells` are initialized.
    #[inline(never)]
    unsafe fn spill(&mut self, cells: &[MaybeUninit<usize>]) {
        // SAFETY: the caller's promise.
        self.cells.extend(cells.iter().map(|cell| unsafe { cell.assume_init() }));
    }

    /// Cuts from the end, since the cells of a piece are traced from its end too.
    #[inline(never)]
    fn next_piece(&mut self, previous: usize) -> Option<Slice> {
        let slice = self.slices.last_mut()?;
        let front = slice.take_front(slice.len.saturating_sub(PIECE_WORDS));
        let piece = std::mem::replace(slice, front);
        if slice.len == 0 {
            self.slices.pop();
        }
        // In a large heap, scattered cells have scattered marks.
        let mut cells = piece.words().filter(|&word| is_pointer(word)).map(|word| word as usize);
        if cells.next().is_some_and(|first| first.abs_diff(previous) > SCATTERED) {
            cells.for_each(|cell| prefetch(mark_address(cell) as usize));
        }
        Some(piece)
    }
}

#[inline(always)]
fn mark(cell: usize, epoch: Epoch) -> bool {
    // SAFETY: tracers exist only within `collect`, whose caller and model vouch for the cell.
    let mark = unsafe { mark_of(cell) };
    let before = mark.load(Relaxed);
    if before == epoch.0 {
        return false;
    }
    mark.store(epoch.0, Relaxed);
    // An old cell has its flags already, so a full collection does not write to it.
    if before == 0 {
        // SAFETY: byte 0 of a cell is the collector's.
        unsafe { AtomicU8::from_ptr(cell as *mut u8) }.store(OLD | WATCHED, Relaxed);
    }
    true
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

//! Blocks, their descriptors and their marks.
//!
//! A block holds cells of one size. A large cell is the only cell of its first block and runs on through the
//! following ones. Descriptors and marks are at the start of the chunk, so a block is nothing but cells.
//!
//! Each 16 bytes have a mark *byte*, which lets workers mark with a plain store where a bit would need an atomic
//! instruction. Between collections the byte is the current [`Epoch`] for an old cell, and 0 otherwise.
//!
//! Allocation moves through a block in address order, filling every unmarked cell, and records how far it got in
//! the *frontier*. So a cell is allocated exactly if it is marked or lies below the frontier.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::chunk::{CHUNK_SIZE, Header};

pub(crate) const BLOCK_SIZE: usize = 32 << 10;

/// The bytes that share a mark. No cell is smaller, so no two cells start in the same granule.
pub(crate) const GRANULE: usize = 16;

/// The mark of a live cell. A full collection switches to the other value, which unmarks everything at once and
/// still leaves the old cells recognizable as allocated.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Epoch(pub u8);

impl Epoch {
    pub const FIRST: Epoch = Epoch(1);

    pub fn next(self) -> Epoch {
        Epoch(self.0 ^ 3)
    }
}

/// What is known about a block. All zeroes describe a free one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Descriptor {
    pub cell_size: usize,
    /// The offset below which every cell is allocated. A collection resets it.
    pub frontier: u16,
    /// The number of old cells.
    pub old_cells: u16,
    /// In the later blocks of a large cell, the number of blocks back to its first.
    pub behind: u8,
}

/// The address of a block in a mapped chunk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Block(usize);

impl Block {
    /// # Safety
    /// `address` is among the blocks of a chunk that stays mapped while the result is used.
    #[inline]
    pub unsafe fn containing(address: usize) -> Block {
        Block(address & !(BLOCK_SIZE - 1))
    }

    #[inline]
    pub fn start(self) -> usize {
        self.0
    }

    /// The block's position in its chunk.
    #[inline]
    pub fn index(self) -> usize {
        self.0 % CHUNK_SIZE / BLOCK_SIZE
    }

    #[inline]
    fn slot(self) -> *mut Descriptor {
        // SAFETY: the chunk is mapped.
        unsafe { &raw mut (*Header::of(self.0)).blocks[self.index()] }
    }

    #[inline]
    pub fn descriptor(self) -> Descriptor {
        // SAFETY: the chunk is mapped, and descriptors do not change while helpers run.
        unsafe { *self.slot() }
    }

    #[inline]
    pub fn update(self, change: impl FnOnce(&mut Descriptor)) {
        // SAFETY: only the heap's own thread updates descriptors, and no reference to one outlives this call.
        change(unsafe { &mut *self.slot() });
    }

    /// Whether the cell at `offset` survived a collection or is marked by the one under way.
    #[inline]
    fn has_mark(self, offset: usize) -> bool {
        // SAFETY: the offset is within this block.
        unsafe { mark_of(self.0 + offset) }.load(Relaxed) != 0
    }

    fn is_allocated(self, offset: usize) -> bool {
        offset < self.descriptor().frontier as usize || self.has_mark(offset)
    }

    /// The allocated cell that `address`, in or beyond this block, points into.
    pub fn cell_around(self, address: usize) -> Option<*mut u8> {
        let first = Block(self.0 - self.descriptor().behind as usize * BLOCK_SIZE);
        let size = first.descriptor().cell_size;
        let offset = (address - first.0).checked_div(size)? * size;
        let is_cell = offset == 0 || offset + size <= BLOCK_SIZE;
        (is_cell && first.is_allocated(offset)).then_some((first.0 + offset) as *mut u8)
    }

    /// The number of cells that start in this block, which must be in use.
    pub fn capacity(self) -> usize {
        (BLOCK_SIZE / self.descriptor().cell_size).max(1)
    }

    pub fn allocated_cells(self) -> impl Iterator<Item = *mut u8> {
        let size = self.descriptor().cell_size;
        let offsets = (0..self.capacity()).map(move |index| index * size);
        offsets.filter(move |&offset| self.is_allocated(offset)).map(move |offset| (self.0 + offset) as *mut u8)
    }

    /// Moves the frontier past the next run of free cells and returns the run's addresses. The run is shorter than
    /// `limit` plus one cell.
    #[inline]
    pub fn take_run(self, limit: usize) -> Option<(usize, usize)> {
        let Descriptor { cell_size: size, frontier, old_cells, .. } = self.descriptor();
        let last = BLOCK_SIZE - size;
        let mut start = frontier as usize;
        while old_cells != 0 && start <= last && self.has_mark(start) {
            start += size;
        }
        if start > last {
            return None;
        }
        let stop = (start + limit).min(last + 1);
        let mut end = start + size;
        if old_cells == 0 {
            end = start + (stop - start).next_multiple_of(size);
        }
        while end < stop && !self.has_mark(end) {
            end += size;
        }
        self.update(|block| block.frontier = end as u16);
        Some((self.0 + start, self.0 + end))
    }

    /// Frees the cells that were not marked in `epoch`, without touching them, and counts the rest.
    pub fn sweep(self, epoch: Epoch) -> usize {
        // SAFETY: marking is over, so nothing else uses this block's marks.
        let marks = unsafe { std::slice::from_raw_parts_mut(mark_address(self.0), BLOCK_SIZE / GRANULE) };
        let mut live = 0;
        // Shaped for the vectorizer: a piece's count fits a byte, and most pieces are only read.
        for piece in marks.as_chunks_mut::<128>().0 {
            let seen = piece.iter().fold(0, |seen, &mark| seen | mark);
            if seen & epoch.next().0 != 0 {
                piece.iter_mut().for_each(|mark| *mark &= epoch.0);
            }
            if seen & epoch.0 != 0 {
                live += piece.iter().fold(0u8, |count, &mark| count.wrapping_add((mark != 0) as u8)) as usize;
            }
        }
        self.update(|block| (block.frontier, block.old_cells) = (0, live as u16));
        live
    }
}

#[inline(always)]
pub(crate) fn mark_address(address: usize) -> *mut u8 {
    ((address & !(CHUNK_SIZE - 1)) + address % CHUNK_SIZE / GRANULE) as *mut u8
}

/// # Safety
/// `cell` is in a block of a chunk that stays mapped while the result is used.
#[inline(always)]
pub(crate) unsafe fn mark_of<'a>(cell: usize) -> &'a AtomicU8 {
    // SAFETY: a chunk starts with the marks of all its blocks.
    unsafe { AtomicU8::from_ptr(mark_address(cell)) }
}

/// The usable size of `cell`, in bytes.
///
/// # Safety
/// `cell` is the start of an allocated cell.
#[inline]
pub unsafe fn cell_size(cell: *const u8) -> usize {
    // SAFETY: an allocated cell's chunk is mapped.
    unsafe { Block::containing(cell as usize) }.descriptor().cell_size
}

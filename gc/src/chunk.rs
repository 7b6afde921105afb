//! Chunks: the aligned mappings that blocks are cut from.
//!
//! ```text
//! | header | marks of blocks 4..64 | block 4 | block 5 | ... | block 63 |
//! 0        8 KiB                   128 KiB                              2 MiB
//! ```
//!
//! Masking a cell's address finds its chunk, and with it the cell's mark, its size and its heap's remembered set.
//! The header lies where the marks of the first four blocks would be. A cell too big for a chunk gets an
//! *oversized* one to itself, with the same beginning.

use std::sync::Mutex;

use memmap2::MmapMut;

use crate::barrier::RememberedSet;
use crate::block::{BLOCK_SIZE, Block, Descriptor, GRANULE};

/// Also the size of a huge page.
pub(crate) const CHUNK_SIZE: usize = 2 << 20;
const BLOCKS: usize = CHUNK_SIZE / BLOCK_SIZE;
const FIRST_BLOCK: usize = BLOCKS / GRANULE;
const METADATA_SIZE: usize = FIRST_BLOCK * BLOCK_SIZE;
pub(crate) const USABLE_BLOCKS: usize = BLOCKS - FIRST_BLOCK;
const ALL_FREE: u64 = u64::MAX << FIRST_BLOCK;

const _: () = assert!(BLOCKS == u64::BITS as usize && size_of::<Header>() <= METADATA_SIZE / GRANULE);

#[repr(C)]
pub(crate) struct Header {
    pub remembered: *const RememberedSet,
    /// The chunk's index in its space.
    pub position: usize,
    pub blocks: [Descriptor; BLOCKS],
}

impl Header {
    #[inline]
    pub fn of(address: usize) -> *mut Header {
        (address & !(CHUNK_SIZE - 1)) as *mut Header
    }
}

pub(crate) struct Chunk {
    map: MmapMut,
    start: usize,
    size: usize,
    /// One bit per block that is not in use.
    free: u64,
    /// One bit per block that has been used since the OS last zeroed it.
    dirty: u64,
    /// One bit per block that an earlier heap has left zeroed, with its pages in place.
    resident: u64,
}

/// A wiped chunk of a dropped heap, which spares the next heap its page faults. Nobody waits for the lock, since a
/// `fork` may have copied it while it was held.
static SPARE: Mutex<Option<Chunk>> = Mutex::new(None);

/// Whether the OS would now map `bytes` more.
pub(crate) fn is_available(bytes: usize) -> bool {
    MmapMut::map_anon(bytes).is_ok()
}

fn mask(first: usize, count: usize) -> u64 {
    ((1 << count) - 1) << first
}

impl Chunk {
    /// Maps a chunk with room for at least `blocks` adjacent blocks.
    pub fn map(blocks: usize, remembered: *const RememberedSet, huge_pages: bool) -> Option<Chunk> {
        let size = CHUNK_SIZE.max(METADATA_SIZE + blocks * BLOCK_SIZE);
        // Recent kernels align such a mapping themselves. Elsewhere the slack costs only address space.
        let mut map = MmapMut::map_anon(size.next_multiple_of(CHUNK_SIZE)).ok()?;
        if !(map.as_ptr() as usize).is_multiple_of(CHUNK_SIZE) {
            drop(map);
            map = MmapMut::map_anon(size + CHUNK_SIZE).ok()?;
        }
        let start = (map.as_mut_ptr() as usize).next_multiple_of(CHUNK_SIZE);
        let chunk = Chunk { map, start, size, free: ALL_FREE, dirty: 0, resident: 0 };
        chunk.advise_page_size(huge_pages);
        // SAFETY: the header is within the new mapping, and zeroes are a valid header.
        unsafe { (*Header::of(start)).remembered = remembered };
        Some(chunk)
    }

    /// The chunk that [`Chunk::retire`] has kept.
    pub fn spare(remembered: *const RememberedSet) -> Option<Chunk> {
        let chunk = SPARE.try_lock().ok()?.take()?;
        // SAFETY: the header is within this mapping.
        unsafe { (*Header::of(chunk.start)).remembered = remembered };
        Some(chunk)
    }

    /// Keeps a chunk that was little used for the next heap, if none is kept yet.
    pub fn retire(mut self) {
        let touched = self.dirty | self.resident;
        let Ok(mut spare) = SPARE.try_lock() else { return };
        if spare.is_some() || touched.count_ones() as usize > BLOCKS / 2 {
            return;
        }
        let (offset, dirty) = (self.start - self.map.as_ptr() as usize, self.dirty);
        let bytes = &mut self.map[offset..];
        bytes[..size_of::<Header>()].fill(0);
        for index in (FIRST_BLOCK..BLOCKS).filter(|index| dirty >> index & 1 != 0) {
            bytes[index * BLOCK_SIZE / GRANULE..][..BLOCK_SIZE / GRANULE].fill(0);
            bytes[index * BLOCK_SIZE..][..BLOCK_SIZE].fill(0);
        }
        *spare = Some(Chunk { free: ALL_FREE, dirty: 0, resident: touched, ..self });
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn set_position(&mut self, position: usize) {
        // SAFETY: the header is within this mapping.
        unsafe { (*Header::of(self.start)).position = position };
    }

    pub fn is_oversized(&self) -> bool {
        self.size > CHUNK_SIZE
    }

    pub fn is_full(&self) -> bool {
        self.free == 0
    }

    pub fn is_empty(&self) -> bool {
        self.free == ALL_FREE
    }

    /// The number of free blocks that still occupy memory.
    pub fn idle_blocks(&self) -> usize {
        (self.free & self.dirty).count_ones() as usize
    }

    fn block(&self, index: usize) -> Block {
        // SAFETY: the space forgets a chunk's blocks before it drops the chunk.
        unsafe { Block::containing(self.start + index * BLOCK_SIZE) }
    }

    /// The blocks in which cells start.
    pub fn used_blocks(&self) -> impl Iterator<Item = Block> {
        (FIRST_BLOCK..BLOCKS).map(|index| self.block(index)).filter(|block| block.descriptor().cell_size != 0)
    }

    /// The allocated cell that `address` points into.
    pub fn cell_around(&self, address: usize) -> Option<*mut u8> {
        let offset = address.wrapping_sub(self.start);
        if !(METADATA_SIZE..self.size).contains(&offset) {
            return None;
        }
        self.block(if self.is_oversized() { FIRST_BLOCK } else { offset / BLOCK_SIZE }).cell_around(address)
    }

    /// Takes `count` adjacent blocks. Returns the first, and how many of them are dirty.
    pub fn take(&mut self, count: usize) -> Option<(Block, usize)> {
        let count = count.min(USABLE_BLOCKS);
        let starts = (1..count).fold(self.free, |starts, _| starts & (starts >> 1));
        if starts == 0 {
            return None;
        }
        let first = starts.trailing_zeros() as usize;
        let taken = mask(first, count);
        let dirty = (self.dirty & taken).count_ones() as usize;
        self.free &= !taken;
        self.dirty |= taken;
        for behind in 1..count {
            self.block(first + behind).update(|block| block.behind = behind as u8);
        }
        Some((self.block(first), dirty))
    }

    /// Undoes [`Chunk::take`]. The blocks' marks must be clear.
    pub fn give_back(&mut self, first: Block, count: usize) {
        let count = count.min(USABLE_BLOCKS);
        self.free |= mask(first.index(), count);
        for index in first.index()..first.index() + count {
            self.block(index).update(|block| *block = Descriptor::default());
        }
    }

    /// Returns the memory of the idle blocks to the OS.
    pub fn discard_idle(&mut self) {
        let mut idle = self.free & self.dirty;
        while idle != 0 {
            let first = idle.trailing_zeros() as usize;
            let count = (idle >> first).trailing_ones() as usize;
            idle &= !mask(first, count);
            if self.discard(first * BLOCK_SIZE, count * BLOCK_SIZE) {
                self.dirty &= !mask(first, count);
            }
        }
    }

    /// Drops the pages of a free range, and tells whether it now reads as zeroes.
    fn discard(&self, offset: usize, len: usize) -> bool {
        let start = self.start + offset;
        // SAFETY: the range is free blocks, which nothing refers to.
        unsafe { lazuli_linux::memory::discard(start..start + len) }
    }

    pub fn populate(&self, block: Block) {
        if self.resident >> block.index() & 1 == 0 {
            lazuli_linux::memory::populate(block.start()..block.start() + BLOCK_SIZE);
        }
    }

    fn advise_page_size(&self, huge: bool) {
        let start = self.map.as_ptr() as usize;
        lazuli_linux::memory::use_huge_pages(start..start + self.map.len(), huge);
    }
}

//! All the chunks of one heap: hands out blocks, resolves addresses, and gives memory back.
//!
//! Blocks come from the oldest chunk that has room. So the nursery reuses the same, cached memory after each
//! collection, and the newest chunks are the ones that empty and can be unmapped.

use crate::barrier::RememberedSet;
use crate::block::{BLOCK_SIZE, Block};
use crate::chunk::{Chunk, Header, USABLE_BLOCKS};

/// A heap that fits this many chunks pays only for the pages that it touches.
const SMALL_CHUNKS: usize = 6;

pub(crate) struct Space {
    /// Oldest first.
    chunks: Vec<Chunk>,
    /// Each chunk's start and position, sorted.
    by_address: Vec<(usize, usize)>,
    /// Every chunk before this position is full.
    first_open: usize,
    used_blocks: usize,
    /// The cells that those blocks have room for.
    pub capacity: usize,
    /// Free blocks that still occupy memory.
    idle_blocks: usize,
    has_dead_oversized: bool,
    /// The most that `resident_bytes` has been.
    pub peak_bytes: usize,
    /// Set when a chunk other than the first is mapped.
    pub has_grown: bool,
    /// Only copied into the headers of new chunks.
    remembered: usize,
}

fn position_of(block: Block) -> usize {
    // SAFETY: a block's chunk is mapped.
    unsafe { (*Header::of(block.start())).position }
}

impl Space {
    pub fn new(remembered: *const RememberedSet) -> Space {
        Space {
            chunks: Vec::new(),
            by_address: Vec::new(),
            first_open: 0,
            used_blocks: 0,
            capacity: 0,
            idle_blocks: 0,
            has_dead_oversized: false,
            peak_bytes: 0,
            has_grown: false,
            remembered: remembered as usize,
        }
    }

    /// The size of the blocks that occupy memory.
    pub fn resident_bytes(&self) -> usize {
        (self.used_blocks + self.idle_blocks) * BLOCK_SIZE
    }

    pub fn used_bytes(&self) -> usize {
        self.used_blocks * BLOCK_SIZE
    }

    /// The blocks in which cells start.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.chunks.iter().flat_map(Chunk::used_blocks)
    }

    /// The allocated cell that `address`, which may be any number, points into.
    #[inline]
    pub fn cell_around(&self, address: usize) -> Option<*mut u8> {
        if address < self.by_address.first()?.0 {
            return None;
        }
        let after = self.by_address.partition_point(|&(start, _)| start <= address);
        self.chunks[self.by_address[after - 1].1].cell_around(address)
    }

    /// Takes a block for cells of `cell_size`, or as many as one such cell needs, and tells whether the memory is
    /// known to be zero.
    pub fn acquire(&mut self, cell_size: usize) -> Option<(Block, bool)> {
        let count = cell_size.div_ceil(BLOCK_SIZE);
        let (block, dirty) = self.reuse(count).or_else(|| self.grow(count)?.take(count))?;
        block.update(|block| block.cell_size = cell_size);
        self.used_blocks += count;
        self.capacity += block.capacity();
        self.idle_blocks -= dirty;
        self.peak_bytes = self.peak_bytes.max(self.resident_bytes());
        Some((block, dirty == 0))
    }

    /// Maps the pages of an untouched block with one call, which is cheaper than a fault for each.
    pub fn populate(&self, block: Block) {
        let position = position_of(block);
        if position < SMALL_CHUNKS {
            self.chunks[position].populate(block);
        }
    }

    fn reuse(&mut self, count: usize) -> Option<(Block, usize)> {
        if count > USABLE_BLOCKS {
            return None;
        }
        while self.chunks.get(self.first_open)?.is_full() {
            self.first_open += 1;
        }
        self.chunks[self.first_open..].iter_mut().find_map(|chunk| chunk.take(count))
    }

    #[cold]
    fn grow(&mut self, count: usize) -> Option<&mut Chunk> {
        let position = self.chunks.len();
        let huge_pages = position >= SMALL_CHUNKS;
        let remembered = self.remembered as *const RememberedSet;
        let spare = if position == 0 && count <= USABLE_BLOCKS { Chunk::spare(remembered) } else { None };
        let mut chunk = spare.or_else(|| Chunk::map(count, remembered, huge_pages))?;
        chunk.set_position(position);
        self.has_grown |= position > 0;
        let rank = self.by_address.partition_point(|&(start, _)| start < chunk.start());
        self.by_address.insert(rank, (chunk.start(), position));
        self.chunks.push(chunk);
        self.chunks.last_mut()
    }

    /// Takes back a swept block without survivors. [`Space::trim`] must follow before the next `acquire`.
    pub fn release(&mut self, block: Block) {
        let count = block.descriptor().cell_size.div_ceil(BLOCK_SIZE);
        self.capacity -= block.capacity();
        let position = position_of(block);
        let chunk = &mut self.chunks[position];
        chunk.give_back(block, count);
        self.has_dead_oversized |= chunk.is_oversized();
        self.used_blocks -= count;
        self.idle_blocks += count.min(USABLE_BLOCKS);
        self.first_open = self.first_open.min(position);
    }

    /// Unmaps dead oversized cells, and returns idle memory beyond about `keep` bytes to the OS.
    pub fn trim(&mut self, keep: usize) {
        let mut allowance = keep / BLOCK_SIZE;
        // The margin keeps a heap of steady size from trading the same pages with the OS.
        let has_excess = self.idle_blocks > allowance + allowance / 2;
        if !std::mem::take(&mut self.has_dead_oversized) && !has_excess {
            return;
        }
        self.chunks.retain_mut(|chunk| {
            if chunk.is_oversized() {
                !chunk.is_empty()
            } else if allowance > 0 {
                allowance = allowance.saturating_sub(chunk.idle_blocks());
                true
            } else if chunk.is_empty() {
                false
            } else {
                chunk.discard_idle();
                true
            }
        });
        self.idle_blocks = self.chunks.iter().map(Chunk::idle_blocks).sum();
        self.first_open = 0;
        self.by_address.clear();
        for (position, chunk) in self.chunks.iter_mut().enumerate() {
            chunk.set_position(position);
            self.by_address.push((chunk.start(), position));
        }
        self.by_address.sort_unstable();
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        if let Some(first) = self.chunks.drain(..).next().filter(|chunk| !chunk.is_oversized()) {
            first.retire();
        }
    }
}

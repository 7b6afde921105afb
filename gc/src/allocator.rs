//! Finds free cells, and sorts blocks after a collection.
//!
//! Each class allocates by bumping a [`Cursor`] through a *run* of adjacent free cells. Runs are found from the
//! marks and zeroed only when they are needed, so a collection never touches a dead cell. The *nursery* is no
//! place, only the list of blocks allocated from since the last collection: all that a minor one has to sweep.

use std::cell::Cell;

use crate::block::{Block, Epoch};
use crate::class::{SIZE_CLASSES, class_size, size_class};
use crate::space::Space;

/// The free run of one size class.
///
/// A cell of `size` bytes is allocated by `p = next; if p + size > limit { refill } else { next = p + size }`.
#[derive(Default)]
#[repr(C)]
pub struct Cursor {
    pub next: Cell<usize>,
    pub limit: Cell<usize>,
}

/// The blocks that one class allocates from.
#[derive(Default)]
struct Supply {
    current: Option<Block>,
    /// Whether `current` is untouched beyond its frontier.
    is_zeroed: bool,
    /// Blocks with enough room between their old cells.
    partial: Vec<Block>,
}

pub(crate) struct Allocator {
    pub space: Space,
    pub epoch: Epoch,
    /// The size of the cells that survived the last collection.
    pub old_bytes: usize,
    pub old_cells: usize,
    /// The cells in the runs since the last collection.
    pub young_cells: usize,
    /// The cells that were allocated before it.
    pub earlier_cells: u64,
    supplies: [Supply; SIZE_CLASSES],
    nursery: Vec<Block>,
}

impl Allocator {
    pub fn new(space: Space) -> Allocator {
        let supplies = std::array::from_fn(|_| Supply::default());
        Allocator {
            space,
            epoch: Epoch::FIRST,
            old_bytes: 0,
            old_cells: 0,
            young_cells: 0,
            earlier_cells: 0,
            supplies,
            nursery: Vec::new(),
        }
    }

    /// Finds and zeroes a run of at least one cell and about `limit` bytes at most.
    #[inline]
    pub fn next_run(&mut self, class: usize, limit: usize) -> Option<(usize, usize)> {
        let supply = &mut self.supplies[class];
        loop {
            if let Some((start, end)) = supply.current.and_then(|block| block.take_run(limit)) {
                if !supply.is_zeroed {
                    // SAFETY: the run is free cells of a mapped block.
                    unsafe { (start as *mut u8).write_bytes(0, end - start) };
                }
                self.young_cells += ((end - start) as u32 / class_size(class) as u32) as usize;
                return Some((start, end));
            }
            let (block, is_zeroed) = match supply.partial.pop() {
                Some(block) => (block, false),
                None => self.space.acquire(class_size(class))?,
            };
            // A class that has filled one block will fill the next.
            if is_zeroed && supply.current.is_some() {
                self.space.populate(block);
            }
            (supply.current, supply.is_zeroed) = (Some(block), is_zeroed);
            self.nursery.push(block);
        }
    }

    /// Takes back the end of the latest run of `class`, from `next` on.
    pub fn return_run(&mut self, class: usize, next: usize) {
        let block = self.supplies[class].current.expect("a run is part of the current block");
        self.young_cells -= (block.start() + block.descriptor().frontier as usize - next) / class_size(class);
        block.update(|descriptor| descriptor.frontier = (next - block.start()) as u16);
    }

    /// Allocates a zeroed cell that is beyond the size classes.
    pub fn allocate_large(&mut self, size: usize) -> Option<*mut u8> {
        let (block, is_zeroed) = self.space.acquire(size)?;
        let cell = block.start() as *mut u8;
        if !is_zeroed {
            // SAFETY: the blocks just acquired cover `size` bytes.
            unsafe { cell.write_bytes(0, size) };
        }
        block.update(|block| block.frontier = 1);
        self.young_cells += 1;
        self.nursery.push(block);
        Some(cell)
    }

    /// The blocks in which a collection can find dead cells.
    pub fn condemned(&self, is_full: bool) -> Vec<Block> {
        if is_full { self.space.blocks().collect() } else { self.nursery.clone() }
    }

    /// Frees the unmarked cells of the condemned `blocks`.
    pub fn sweep(&mut self, blocks: &[Block], is_full: bool) {
        self.nursery.clear();
        self.earlier_cells += std::mem::take(&mut self.young_cells) as u64;
        for supply in &mut self.supplies {
            supply.current = None;
            if is_full {
                supply.partial.clear();
            }
        }
        // In reverse, so that the earliest partial blocks are refilled first.
        for &block in blocks.iter().rev() {
            let before = block.descriptor();
            let live = block.sweep(self.epoch);
            self.old_bytes -= before.old_cells as usize * before.cell_size;
            self.old_bytes += live * before.cell_size;
            self.old_cells = self.old_cells + live - before.old_cells as usize;
            if live == 0 {
                self.space.release(block);
            } else if let Some(class) = size_class(before.cell_size)
                // A fuller block would yield many short runs, each a trip through the slow path.
                && live * 4 <= block.capacity() * 3
            {
                self.supplies[class].partial.push(block);
            }
        }
    }
}

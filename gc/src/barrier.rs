//! The flags in byte 0 of a cell, and the slow paths of the write barrier.
//!
//! A minor collection does not trace old cells, so it must be told of each one that may point to a young cell.
//! After storing a pointer, the client tests [`WATCHED`] on the owner and, if it likes, [`OLD`] on the value; then
//! it remembers either the owner or the value.
//!
//! | Byte 0 | The cell is |
//! |---|---|
//! | 0 | young |
//! | `ROOTED` | young, and in the remembered set |
//! | `OLD \| WATCHED` | old, and points to no young cell that is not `ROOTED` |
//! | `OLD` | old, and in the remembered set |
//! | `OLD \| HELD` | old, and remembered until the next full collection |

use std::cell::{Cell, UnsafeCell};

use crate::chunk::Header;

/// Set in byte 0 of every cell that has survived a collection.
pub const OLD: u8 = 1;
/// Set in byte 0 of an old cell that is not in the remembered set.
pub const WATCHED: u8 = 2;
pub(crate) const ROOTED: u8 = 4;
pub(crate) const HELD: u8 = 8;

/// The cells that the next minor collection starts from, besides the client's roots.
#[derive(Default)]
pub(crate) struct RememberedSet {
    cells: UnsafeCell<Vec<usize>>,
    held: Cell<Vec<usize>>,
}

/// The cells that conservative scans found to be written without barriers. Either list may repeat a cell.
#[derive(Default)]
pub(crate) struct Unbarriered {
    /// Found among the roots, which every collection scans again.
    pub from_roots: Vec<usize>,
    /// Found while tracing a cell, such as a suspended stack. Minor collections skip that stack while it rests, yet
    /// its code may resume, write to the cell and drop it before the next scan. So these are held.
    pub from_cells: Vec<usize>,
}

impl RememberedSet {
    #[inline]
    fn push(&self, cell: *mut u8) {
        // SAFETY: the set is not `Sync`, and no reference to the vector outlives a method.
        unsafe { (*self.cells.get()).push(cell as usize) };
    }

    /// Forgets the remembered cells, passing each to `visit` with whether it is old. Held cells are visited too,
    /// but forgotten only if `is_full`.
    pub fn drain(&self, is_full: bool, mut visit: impl FnMut(usize, bool)) {
        // SAFETY: as in `push`.
        for cell in unsafe { std::mem::take(&mut *self.cells.get()) } {
            // SAFETY: nothing has been freed since the cell was remembered.
            let flags = unsafe { &mut *(cell as *mut u8) };
            let is_old = *flags & OLD != 0;
            *flags = if is_old { OLD | WATCHED } else { 0 };
            visit(cell, is_old);
        }
        let held = self.held.take();
        held.iter().for_each(|&cell| visit(cell, true));
        if is_full {
            // SAFETY: held cells are old, so only a full collection frees them.
            held.iter().for_each(|&cell| unsafe { *(cell as *mut u8) = OLD | WATCHED });
        } else {
            self.held.set(held);
        }
    }

    /// Remembers what the marking just finished has found, and returns the number of held cells.
    pub fn keep(&self, found: &Unbarriered) -> usize {
        let mut held = self.held.take();
        // SAFETY: the cells are marked, and the helpers have stopped.
        unsafe {
            // Marking borrows `WATCHED` to queue each of these once.
            for &cell in found.from_roots.iter().chain(&found.from_cells) {
                if *(cell as *mut u8) & HELD == 0 {
                    *(cell as *mut u8) = OLD | WATCHED;
                }
            }
            for &cell in &found.from_cells {
                if (cell as *mut u8).replace(OLD | HELD) & HELD == 0 {
                    held.push(cell);
                }
            }
            found.from_roots.iter().for_each(|&cell| remember_owner(cell as *mut u8));
        }
        let count = held.len();
        self.held.set(held);
        count
    }
}

/// Has the next minor collection trace `cell`. Does nothing unless the cell is [`WATCHED`].
///
/// # Safety
/// `cell` is an allocated cell of a heap that this thread owns and that is not marking.
#[inline]
pub unsafe fn remember_owner(cell: *mut u8) {
    // SAFETY: an allocated cell's chunk is mapped and names its heap's set.
    unsafe {
        if *cell & WATCHED != 0 {
            *cell = OLD;
            (*(*Header::of(cell as usize)).remembered).push(cell);
        }
    }
}

/// Makes `young_cell` a root of the next minor collection, which spares a huge owner from being traced. Does
/// nothing if the cell is old or a root already.
///
/// # Safety
/// As for [`remember_owner`].
#[inline]
pub unsafe fn remember_value(young_cell: *mut u8) {
    // SAFETY: an allocated cell's chunk is mapped and names its heap's set.
    unsafe {
        if *young_cell == 0 {
            *young_cell = ROOTED;
            (*(*Header::of(young_cell as usize)).remembered).push(young_cell);
        }
    }
}

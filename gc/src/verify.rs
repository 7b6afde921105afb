//! The checks of `Config::verify`.
//!
//! They turn a missed barrier or a dangling pointer into a panic at the next collection, instead of corruption at
//! some later time. Each collection, even a minor one, then walks the whole heap.

use std::sync::atomic::Ordering::Relaxed;

use crate::allocator::Allocator;
use crate::barrier::{HELD, OLD, ROOTED, Unbarriered, WATCHED};
use crate::block::{Block, cell_size, mark_of};
use crate::collect::Survivors;
use crate::space::Space;
use crate::tracer::{Mode, Model, Tracer};

/// The byte that fills freed cells when verifying.
pub const POISON: u8 = 0xD8;

/// An old cell that points to a young one, neither being remembered.
pub(crate) struct Suspect {
    owner: usize,
    report: String,
}

/// # Safety
/// `cell` is allocated.
unsafe fn describe(cell: *const u8) -> String {
    // SAFETY: a cell has at least two words.
    let [first, second] = unsafe { *cell.cast::<[u64; 2]>() };
    format!("{cell:p} [{first:#018x}, {second:#018x}]")
}

fn is_cell(space: &Space, address: usize) -> bool {
    space.cell_around(address) == Some(address as *mut u8)
}

pub(crate) fn check_pointer(space: &Space, address: usize) {
    assert!(is_cell(space, address), "gc: traced {address:#x}, which is not an allocated cell");
}

/// Checks flags, marks and counts against each other before marking, and lists the missing barriers.
pub(crate) fn audit(allocator: &Allocator, model: &dyn Model) -> Vec<Suspect> {
    let mut tracer = Tracer::new(&allocator.space, model, allocator.epoch, Mode::List);
    let mut suspects = Vec::new();
    let mut old_bytes = 0;
    for block in allocator.space.blocks() {
        let mut old_cells = 0;
        for cell in block.allocated_cells() {
            // SAFETY: the cell is allocated.
            unsafe {
                let mark = mark_of(cell as usize).load(Relaxed);
                let is_consistent = match mark {
                    0 => [0, ROOTED].contains(&*cell),
                    _ => mark == allocator.epoch.0 && [OLD, OLD | WATCHED, OLD | HELD].contains(&*cell),
                };
                assert!(is_consistent, "gc: byte 0 of {} contradicts its mark, {mark}", describe(cell));
                old_cells += usize::from(mark != 0);
                if *cell & WATCHED != 0 {
                    suspects.extend(audit_references(cell, &mut tracer));
                }
            }
        }
        assert_eq!(old_cells, block.descriptor().old_cells as usize, "gc: a block miscounts its old cells");
        old_bytes += old_cells * block.descriptor().cell_size;
    }
    assert_eq!(old_bytes, allocator.old_bytes, "gc: the heap miscounts its old cells");
    suspects
}

/// # Safety
/// `owner` is allocated.
unsafe fn audit_references(owner: *mut u8, tracer: &mut Tracer) -> Option<Suspect> {
    tracer.cells.clear();
    // SAFETY: `owner` is allocated, and each target is checked to be before it is read.
    unsafe {
        let row = tracer.model.trace(owner, tracer);
        tracer.words(row);
        if let Some(target) = tracer.cells.iter().find(|&&target| !is_cell(tracer.space, target)) {
            panic!("gc: {} points to {target:#x}, which is not an allocated cell", describe(owner));
        }
        let young = *tracer.cells.iter().find(|&&target| *(target as *const u8) == 0)?;
        let report = format!("old {} points to young {}", describe(owner), describe(young as *const u8));
        Some(Suspect { owner: owner as usize, report })
    }
}

/// Panics for a suspect unless marking has shown that it needs no barrier.
pub(crate) fn check_barrier(suspects: &[Suspect], excused: &Unbarriered) {
    for Suspect { owner, report } in suspects {
        let is_excused = excused.from_roots.contains(owner) || excused.from_cells.contains(owner);
        assert!(is_excused, "gc: missed write barrier: {report}");
    }
}

/// Overwrites the dead cells of `blocks`.
pub(crate) fn poison(blocks: &[Block], survivors: &Survivors) {
    for cell in blocks.iter().flat_map(|block| block.allocated_cells()).filter(|&cell| !survivors.contains(cell)) {
        // SAFETY: the cell is dead, and the client has finished with it.
        unsafe { cell.write_bytes(POISON, cell_size(cell)) };
    }
}

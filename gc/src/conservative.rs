//! Conservative scanning of native stacks and registers.
//!
//! Any word that points to or into an allocated cell keeps it alive. A pointer to a free cell does not, since that
//! cell's fields may dangle; nor does one just past a cell's end.

use std::arch::asm;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::barrier::WATCHED;
use crate::tracer::{Mode, Tracer};

impl Tracer<'_> {
    /// Keeps alive the cells that the aligned words in `start..end` point into.
    ///
    /// # Safety
    /// The range is readable.
    pub unsafe fn conservative(&mut self, start: *const u8, end: *const u8) {
        if self.mode == Mode::List {
            return;
        }
        for address in ((start as usize).next_multiple_of(8)..end as usize & !7).step_by(8) {
            // SAFETY: the word is in the range. The read is volatile since a stack has slots that were never set.
            let word = unsafe { (address as *const usize).read_volatile() };
            if let Some(cell) = self.space.cell_around(word) {
                self.keep_found(cell);
            } else if self.is_full() {
                self.model.trace_ambiguous(word as u64, self);
            }
        }
    }

    fn keep_found(&mut self, cell: *mut u8) {
        let mut must_trace = self.mark(cell as usize);
        // SAFETY: the cell is allocated, and its byte 0 is the collector's.
        unsafe {
            if self.model.stays_remembered(cell) {
                self.unbarriered.push(cell as usize);
                must_trace |= AtomicU8::from_ptr(cell).fetch_and(!WATCHED, Relaxed) & WATCHED != 0;
            }
        }
        if must_trace {
            self.cells.push(cell as usize);
        }
    }
}

/// Runs `work` with the lowest address to scan of this stack, above which its callers' registers are stored too.
/// For a stack that is about to be scanned or suspended.
#[inline(never)]
pub fn with_spilled_registers<T>(work: impl FnOnce(*const u8) -> T) -> T {
    let mut registers = [0usize; SAVED_REGISTERS];
    let result = work(spill_registers(&mut registers));
    std::hint::black_box(&registers);
    result
}

const SAVED_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 20 };

/// Stores the callee-saved registers, and returns the stack pointer.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn spill_registers(registers: &mut [usize; SAVED_REGISTERS]) -> *const u8 {
    let top;
    // SAFETY: this writes the six words of `registers` and nothing else.
    unsafe {
        asm!(
            "mov [rdi], rbx",
            "mov [rdi + 8], rbp",
            "mov [rdi + 16], r12",
            "mov [rdi + 24], r13",
            "mov [rdi + 32], r14",
            "mov [rdi + 40], r15",
            "mov rax, rsp",
            in("rdi") registers.as_mut_ptr(),
            out("rax") top,
            options(preserves_flags),
        );
    }
    top
}

/// Stores the callee-saved registers, and returns the stack pointer.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn spill_registers(registers: &mut [usize; SAVED_REGISTERS]) -> *const u8 {
    let top;
    // SAFETY: this writes the twenty words of `registers` and nothing else.
    unsafe {
        asm!(
            "stp x19, x20, [x0]",
            "stp x21, x22, [x0, #16]",
            "stp x23, x24, [x0, #32]",
            "stp x25, x26, [x0, #48]",
            "stp x27, x28, [x0, #64]",
            "stp x29, x30, [x0, #80]",
            "stp d8, d9, [x0, #96]",
            "stp d10, d11, [x0, #112]",
            "stp d12, d13, [x0, #128]",
            "stp d14, d15, [x0, #144]",
            "mov x1, sp",
            in("x0") registers.as_mut_ptr(),
            out("x1") top,
            options(preserves_flags),
        );
    }
    top
}

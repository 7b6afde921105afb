//! One VM's machine code: densely packed, and never writable and executable at once.
//!
//! Only the VM's own thread writes here, so no code runs while its page is writable.

use std::io;

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider};
use cranelift_module::{ModuleError, ModuleResult};
use memmap2::{MmapMut, MmapOptions};

const CAPACITY: usize = 256 << 20;

pub struct Arena {
    memory: MmapMut,
    used: usize,
    /// Where the pages that are writable now start.
    unsealed: usize,
}

impl Arena {
    pub fn new() -> io::Result<Arena> {
        Ok(Arena { memory: MmapOptions::new().len(CAPACITY).no_reserve_swap().map_anon()?, used: 0, unsealed: 0 })
    }

    fn protect(&mut self, protection: libc::c_int) -> io::Result<()> {
        // SAFETY: the range starts on a page, and is inside the mapping.
        let status = unsafe {
            libc::mprotect(self.memory.as_mut_ptr().add(self.unsealed).cast(), self.used - self.unsealed, protection)
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl JITMemoryProvider for Arena {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.used.next_multiple_of(align as usize);
        if start + size > CAPACITY {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        // SAFETY: `sysconf` has no precondition.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        (self.unsealed, self.used) = (start - start % page, start + size);
        self.protect(libc::PROT_READ | libc::PROT_WRITE)?;
        Ok(self.memory.as_mut_ptr().wrapping_add(start))
    }

    /// Dropping the arena unmaps it.
    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        #[cfg(not(target_arch = "x86_64"))]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *const u8, end: *const u8);
            }
            // SAFETY: the range is inside the mapping.
            unsafe { __clear_cache(self.memory.as_ptr().add(self.unsealed), self.memory.as_ptr().add(self.used)) };
        }
        self.protect(libc::PROT_READ | libc::PROT_EXEC).map_err(|err| ModuleError::Allocation { err })
    }
}

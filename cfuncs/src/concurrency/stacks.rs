//! Native stacks for fibers and threads, and a pool of free ones.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use corosensei::stack::{Stack, StackPointer};

pub const FIBER_BYTES: usize = 1 << 20;
pub const THREAD_BYTES: usize = 8 << 20;
const GUARD_BYTES: usize = 64 << 10;
/// Of address space. Only the pages that were used are memory.
const MOST_POOLED_BYTES: usize = 256 << 20;
/// Since Linux 6.13. Unlike `mprotect` it splits no mapping, so `vm.max_map_count` does not limit the fibers.
const MADV_GUARD_INSTALL: i32 = 102;

struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    fn new(len: usize) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        #[cfg(target_os = "linux")]
        let flags = flags | libc::MAP_STACK;
        // SAFETY: this maps fresh memory, and changes only that.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            let mapping = Mapping { start: start as usize, len };
            let is_guarded = cfg!(target_os = "linux") && libc::madvise(start, GUARD_BYTES, MADV_GUARD_INSTALL) == 0
                || libc::mprotect(start, GUARD_BYTES, libc::PROT_NONE) == 0;
            if is_guarded { Ok(mapping) } else { Err(io::Error::last_os_error()) }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing runs on a stack that is dropped.
        unsafe { libc::munmap(self.start as *mut _, self.len) };
    }
}

#[derive(Clone, Default)]
pub struct Pool(Rc<RefCell<Vec<Mapping>>>);

impl Pool {
    pub fn take(&self, len: usize) -> io::Result<PooledStack> {
        let mut free = self.0.borrow_mut();
        let found = free.iter().rposition(|it| it.len == len).map(|at| free.swap_remove(at));
        Ok(PooledStack { mapping: Some(found.map_or_else(|| Mapping::new(len), Ok)?), pool: self.clone() })
    }
}

pub struct PooledStack {
    mapping: Option<Mapping>,
    pool: Pool,
}

impl PooledStack {
    pub fn usable(&self) -> std::ops::Range<usize> {
        self.mapping.as_ref().map_or(0..0, |it| it.start + GUARD_BYTES..it.start + it.len)
    }
}

impl Drop for PooledStack {
    fn drop(&mut self) {
        let mut free = self.pool.0.borrow_mut();
        let count = free.len();
        free.extend(self.mapping.take().filter(|it| count * it.len < MOST_POOLED_BYTES));
    }
}

// SAFETY: the mapping is aligned, starts with a guard, and lives as long as this does.
unsafe impl Stack for PooledStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.usable().end).unwrap_or(StackPointer::MIN)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.usable().start - GUARD_BYTES).unwrap_or(StackPointer::MIN)
    }
}

//! Native stacks for fibers and threads, and a pool of free ones.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use corosensei::stack::{Stack, StackPointer};
use lazuli_linux::memory;

/// Linux aligns a mapping whose size is a multiple of 2 MiB. With these sizes, a guard shares its page table with the
/// used end of the next stack instead.
pub const FIBER_BYTES: usize = (4 << 20) + GUARD_BYTES;
pub const THREAD_BYTES: usize = (16 << 20) + GUARD_BYTES;
const GUARD_BYTES: usize = 64 << 10;
/// What native code may use beyond a host's stack limit, as on the main stack.
const MARGIN_BYTES: usize = 768 << 10;
const MOST_POOLED: usize = 256;
/// A host's memory limit does not see the pool.
const MOST_POOLED_UNDER_LIMIT: usize = 16;
/// A stack that has been used down to here is not pooled, so that its memory goes back to the system.
const DEEP_BYTES: usize = 256 << 10;

/// A size that lets Ruby use `limit` bytes. Untouched pages count against `RLIMIT_DATA` and `RLIMIT_AS` too.
pub fn size_for(limit: usize) -> usize {
    (limit + MARGIN_BYTES).next_multiple_of(GUARD_BYTES) + GUARD_BYTES
}

struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    /// The address of `errno` must not outlive it, as for `errno::last`.
    #[inline(never)]
    fn new(len: usize) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: this maps fresh memory, and changes only that.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            let mapping = Mapping { start: start as usize, len };
            // Before Linux 6.7, the first touch of a stack could otherwise take a huge page.
            memory::use_huge_pages(mapping.start..mapping.start + len, false);
            memory::guard(mapping.start..mapping.start + GUARD_BYTES).map(|()| mapping)
        }
    }

    /// A guess, from whether a stretch at that depth has ever been written.
    fn has_been_deep(&self) -> bool {
        // SAFETY: the stretch is aligned and inside the mapping, above its guard, and nothing runs on the stack.
        let stretch = unsafe { &*((self.start + self.len - DEEP_BYTES) as *const [u64; 128]) };
        *stretch != [0; 128]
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
    pub fn take(&self, len: usize, is_limited: bool) -> io::Result<PooledStack> {
        let most_pooled = if is_limited { MOST_POOLED_UNDER_LIMIT } else { MOST_POOLED };
        let mut free = self.0.borrow_mut();
        let found = free.iter().rposition(|it| it.len == len).map(|at| free.swap_remove(at));
        Ok(PooledStack { mapping: Some(found.map_or_else(|| Mapping::new(len), Ok)?), pool: self.clone(), most_pooled })
    }

    pub fn clear(&self) {
        self.0.take();
    }
}

pub struct PooledStack {
    mapping: Option<Mapping>,
    pool: Pool,
    most_pooled: usize,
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
        free.extend(self.mapping.take().filter(|it| count < self.most_pooled && !it.has_been_deep()));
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

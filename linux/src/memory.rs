//! Advice about pages. A kernel may refuse any of it, which changes nothing unless a function tells.

use std::ffi::c_void;
use std::io;
use std::ops::Range;

use rustix::mm::{Advice, MprotectFlags, madvise, mprotect};
pub use rustix::param::page_size;

/// Since Linux 6.13.
const MADV_GUARD_INSTALL: i32 = 102;

/// Drops the whole pages within a range, and tells whether all of the range now reads as zeroes.
///
/// # Safety
/// The range is private, anonymous memory whose contents nothing needs.
pub unsafe fn discard(range: Range<usize>) -> bool {
    let page = page_size();
    let pages = range.start.next_multiple_of(page)..range.end / page * page;
    // SAFETY: the caller's promise.
    !pages.is_empty()
        && unsafe { madvise(pages.start as _, pages.len(), Advice::LinuxDontNeed) }.is_ok()
        && pages == range
}

/// Gets pages in one call, which would otherwise come one fault at a time.
pub fn populate(range: Range<usize>) {
    // SAFETY: this advice changes no contents.
    _ = unsafe { madvise(range.start as _, range.len(), Advice::LinuxPopulateWrite) };
}

pub fn use_huge_pages(range: Range<usize>, is_wanted: bool) {
    let advice = if is_wanted { Advice::LinuxHugepage } else { Advice::LinuxNoHugepage };
    // SAFETY: this advice changes no contents.
    _ = unsafe { madvise(range.start as _, range.len(), advice) };
}

/// Makes any access to these pages a fault. A new kernel does so without splitting the mapping, so that
/// `vm.max_map_count` does not limit how many there are.
///
/// # Safety
/// The caller owns the pages, and nothing uses them.
pub unsafe fn guard(range: Range<usize>) -> io::Result<()> {
    let (start, len) = (range.start as *mut c_void, range.len());
    // SAFETY: the caller's promise.
    unsafe {
        if libc::madvise(start, len, MADV_GUARD_INSTALL) != 0 {
            mprotect(start, len, MprotectFlags::empty())?;
        }
    }
    Ok(())
}

/// Makes instructions that have just been written the ones that any thread will run. On x86-64 they already are.
#[cfg(target_arch = "x86_64")]
pub fn publish_code(_: &[u8]) {}

#[cfg(not(target_arch = "x86_64"))]
pub fn publish_code(code: &[u8]) {
    use rustix::thread::{MembarrierCommand, membarrier};
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let code = code.as_ptr_range();
    // SAFETY: the range is readable, and the call changes no memory.
    unsafe { __clear_cache(code.start, code.end) };
    // A VM may go on on another core, which could have fetched what was here before. A process has to register first.
    if membarrier(MembarrierCommand::PrivateExpeditedSyncCore).is_err() {
        _ = membarrier(MembarrierCommand::RegisterPrivateExpeditedSyncCore);
        _ = membarrier(MembarrierCommand::PrivateExpeditedSyncCore);
    }
}

/// # Safety
/// It is a live block from `malloc`.
pub unsafe fn usable_size(block: *mut c_void) -> usize {
    // SAFETY: the caller's promise.
    unsafe { libc::malloc_usable_size(block) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_pages_are_discarded() {
        let page = super::page_size();
        let mut bytes = vec![1u8; 5 * page];
        let base = bytes.as_mut_ptr() as usize;
        let start = base.next_multiple_of(page);
        // SAFETY: the ranges are inside the vector, for which zeroes will do.
        unsafe {
            assert!(!super::discard(start + 1..start + 2 * page + 1));
            assert!(super::discard(start + 3 * page..start + 4 * page));
        }
        assert_eq!([0, 1, 2, 3].map(|index| bytes[start - base + index * page + 1]), [1, 0, 1, 0]);
    }
}

//! One mapping of a VM's machine code: densely packed, freed per function, and never writable and executable at once.
//!
//! Only the VM's own thread writes here, so no code runs while its page is writable.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use memmap2::{MmapMut, MmapOptions};

pub const ALIGNMENT: usize = 32;

pub struct Arena {
    memory: MmapMut,
    /// The length of each free run by its start. No two touch.
    free: BTreeMap<usize, usize>,
    /// The same runs, by length and then start.
    by_length: BTreeSet<(usize, usize)>,
    pub used: usize,
}

/// One function's bytes, which are freed with it.
pub struct Region {
    arena: Rc<RefCell<Arena>>,
    start: usize,
    len: usize,
}

impl Region {
    pub fn address(&self) -> usize {
        self.arena.borrow().memory.as_ptr() as usize + self.start
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.arena.borrow_mut().release(self.start, self.len);
    }
}

impl Arena {
    pub fn new(capacity: usize) -> Option<Rc<RefCell<Arena>>> {
        let memory = MmapOptions::new().len(capacity).no_reserve_swap().map_anon().ok()?;
        let mut arena = Arena { memory, free: BTreeMap::new(), by_length: BTreeSet::new(), used: 0 };
        arena.add_run(0, capacity);
        Some(Rc::new(RefCell::new(arena)))
    }

    pub fn capacity(&self) -> usize {
        self.memory.len()
    }

    pub fn has_room_for(&self, len: usize) -> bool {
        self.by_length.last().is_some_and(|&(longest, _)| longest >= len)
    }

    fn add_run(&mut self, start: usize, len: usize) {
        if len > 0 {
            self.free.insert(start, len);
            self.by_length.insert((len, start));
        }
    }

    fn take_run(&mut self, start: usize) -> usize {
        let len = self.free.remove(&start).unwrap_or_default();
        self.by_length.remove(&(len, start));
        len
    }

    fn release(&mut self, start: usize, len: usize) {
        self.used -= len;
        let before = self.free.range(..start).next_back().filter(|&(at, len)| at + len == start);
        let first = before.map_or(start, |(&at, _)| at);
        let whole = self.take_run(first) + len + self.take_run(start + len);
        self.add_run(first, whole);
    }

    /// Has `write` put code into the smallest run that fits it.
    pub fn fill(
        shared: &Rc<RefCell<Arena>>,
        len: usize,
        write: impl FnOnce(&mut [u8]) -> Option<()>,
    ) -> Option<Region> {
        let (mut arena, len) = (shared.borrow_mut(), len.next_multiple_of(ALIGNMENT));
        let &(room, start) = arena.by_length.range((len, 0)..).next()?;
        arena.protect(start, len, libc::PROT_READ | libc::PROT_WRITE)?;
        let outcome = write(&mut arena.memory[start..][..len]);
        lazuli_linux::memory::publish_code(&arena.memory[start..][..len]);
        arena.protect(start, len, libc::PROT_READ | libc::PROT_EXEC)?;
        outcome?;
        arena.take_run(start);
        arena.add_run(start + len, room - len);
        arena.used += len;
        Some(Region { arena: shared.clone(), start, len })
    }

    fn protect(&mut self, start: usize, len: usize, protection: libc::c_int) -> Option<()> {
        // SAFETY: the range starts on a page, and is inside the mapping.
        let status = unsafe {
            let lead = start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::mprotect(self.memory.as_mut_ptr().add(start - lead).cast(), lead + len, protection)
        };
        (status == 0).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_make_one_run() {
        let arena = Arena::new(4096).unwrap();
        let take = |len| Arena::fill(&arena, len, |_| Some(()));
        let mut regions: Vec<_> = (0..4).map(|_| take(1000)).collect();
        let second = regions[1].as_ref().unwrap().address();
        assert!(regions.iter().all(Option::is_some) && take(1).is_none());
        (regions[1], regions[3]) = (None, None);
        assert!(take(2000).is_none());
        regions[2] = None;
        assert_eq!(take(3072).unwrap().address(), second);
        assert_eq!(arena.borrow().used, 1024);
    }
}

//! All the arenas of one VM. It maps another as it needs one, so that a VM with little code takes little address space.

use std::cell::RefCell;
use std::rc::Rc;

use super::arena::{ALIGNMENT, Arena};

const FIRST_BYTES: usize = 256 << 10;
/// A new arena is so many times the size of all those before it.
const GROWTH: usize = 4;

pub struct CodeMemory {
    arenas: Vec<Rc<RefCell<Arena>>>,
    /// The most that they may take together.
    capacity: usize,
}

impl CodeMemory {
    pub fn new(capacity: usize) -> CodeMemory {
        CodeMemory { arenas: Vec::new(), capacity }
    }

    /// The oldest arena that `len` bytes fit in, or else a new one. None if the capacity or the system allows none.
    pub fn arena_for(&mut self, len: usize) -> Option<&Rc<RefCell<Arena>>> {
        let len = len.next_multiple_of(ALIGNMENT);
        if let Some(position) = self.arenas.iter().position(|arena| arena.borrow().has_room_for(len)) {
            return self.arenas.get(position);
        }
        self.unmap_unused();
        let mapped = self.mapped();
        let size = (GROWTH * mapped).max(len).next_multiple_of(FIRST_BYTES).min(self.capacity - mapped);
        if size < len {
            return None;
        }
        self.arenas.push(Arena::new(size)?);
        self.arenas.last()
    }

    pub fn unmap_unused(&mut self) {
        self.arenas.retain(|arena| arena.borrow().used > 0);
    }

    pub fn used(&self) -> usize {
        self.arenas.iter().map(|arena| arena.borrow().used).sum()
    }

    fn mapped(&self) -> usize {
        self.arenas.iter().map(|arena| arena.borrow().capacity()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::super::arena::Region;
    use super::*;

    fn take(memory: &mut CodeMemory, len: usize) -> Option<Region> {
        Arena::fill(memory.arena_for(len)?, len, |_| Some(()))
    }

    #[test]
    fn it_grows_to_its_capacity_and_shrinks_again() {
        let mut memory = CodeMemory::new(2 << 20);
        let first = take(&mut memory, 1 << 10).unwrap();
        assert_eq!(memory.mapped(), FIRST_BYTES);

        let others: Vec<_> = std::iter::from_fn(|| take(&mut memory, 1 << 10)).collect();
        assert_eq!((others.len(), memory.used(), memory.mapped()), (2047, 2 << 20, 2 << 20));

        drop(others);
        assert!(take(&mut memory, 3 << 19).is_some(), "empty arenas make room for a larger one");
        memory.unmap_unused();
        assert_eq!(memory.mapped(), FIRST_BYTES);
        drop(first);
    }
}

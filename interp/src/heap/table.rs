//! A table that belongs to its keys.

use std::cell::RefCell;

use lazuli_gc::{Survivors, Tracer};
use rustc_hash::FxHashMap;

use crate::{Trace, Value};

/// Something for each of some cells, which the table does not keep alive. A minor collection looks only at the
/// entries that were added since the last one.
pub struct CellTable<V> {
    entries: RefCell<FxHashMap<Value, V>>,
    recent: RefCell<Vec<Value>>,
}

impl<V> Default for CellTable<V> {
    fn default() -> Self {
        CellTable { entries: RefCell::default(), recent: RefCell::default() }
    }
}

impl<V: Copy> CellTable<V> {
    /// Marking threads may call this.
    #[inline]
    pub fn get(&self, cell: Value) -> Option<V> {
        // SAFETY: no method calls out while it has a mutable borrow.
        unsafe { &*self.entries.as_ptr() }.get(&cell).copied()
    }

    pub fn get_or_insert_with(&self, cell: Value, make: impl FnOnce() -> V) -> V {
        self.get(cell).unwrap_or_else(|| {
            let made = make();
            self.entries.borrow_mut().insert(cell, made);
            self.recent.borrow_mut().push(cell);
            made
        })
    }

    /// The first cell whose entry `is_wanted`.
    pub fn find(&self, is_wanted: impl Fn(V) -> bool) -> Option<Value> {
        self.entries.borrow().iter().find(|&(_, &entry)| is_wanted(entry)).map(|(&cell, _)| cell)
    }

    pub fn take_all(&self) -> impl Iterator<Item = V> + use<V> {
        self.recent.take();
        self.entries.take().into_values()
    }

    /// To be called after each marking. Gives the entries of the cells that have died.
    pub fn forget_dead(&self, survivors: &Survivors) -> Vec<V> {
        let (mut entries, recent) = (self.entries.borrow_mut(), self.recent.take());
        if !survivors.is_full() {
            let dead = recent.into_iter().filter(|cell| !cell.survives(survivors));
            return dead.filter_map(|cell| entries.remove(&cell)).collect();
        }
        let dead = entries.extract_if(|cell, _| !cell.survives(survivors)).map(|(_, entry)| entry).collect();
        let len = entries.len();
        entries.shrink_to(4 * len);
        dead
    }
}

/// As a root, it keeps the entries alive.
// SAFETY: it reports every cell that it keeps.
unsafe impl<V: Trace + Copy> Trace for CellTable<V> {
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_full() {
            self.entries.borrow().values().for_each(|entry| entry.trace(tracer));
        } else {
            self.recent.borrow().iter().for_each(|&cell| self.get(cell).trace(tracer));
        }
    }
}

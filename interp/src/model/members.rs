//! The growable lists and tables inside classes and scopes, which are written through a shared reference.
//!
//! Like a `Cell`, they hand out copies and never a reference, so nothing can dangle when Ruby code changes one. Their
//! iterators go by position, and carry on through such a change. Whoever writes one runs its owner's barrier.

use std::cell::{RefCell, UnsafeCell};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{Sym, Trace, Tracer};

/// It has no borrow flag, so that `Class::inherits` stays one comparison.
pub struct List<T>(UnsafeCell<Vec<T>>);

impl<T: Copy> List<T> {
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: no borrow of the vector outlasts a method of this type, and none calls other code meanwhile.
        unsafe { &*self.0.get() }.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        // SAFETY: as in `len`.
        unsafe { &*self.0.get() }.get(index).copied()
    }

    /// `index` must be in range.
    #[inline]
    pub fn at(&self, index: usize) -> T {
        self.get(index).expect("the index is in range")
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    #[inline]
    pub fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        // SAFETY: as in `len`. Only this crate writes a list, and none of its comparisons does.
        unsafe { &*self.0.get() }.contains(wanted)
    }

    pub fn to_vec(&self) -> Vec<T> {
        let mut items = Vec::new();
        self.copy_to(&mut items);
        items
    }

    pub(crate) fn copy_to(&self, target: &mut Vec<T>) {
        // SAFETY: as in `len`.
        target.extend_from_slice(unsafe { &*self.0.get() });
    }

    pub(crate) fn replace(&self, items: Vec<T>) -> Vec<T> {
        // SAFETY: as in `len`.
        unsafe { self.0.get().replace(items) }
    }

    pub(crate) fn push(&self, item: T) {
        // SAFETY: as in `len`.
        unsafe { &mut *self.0.get() }.push(item);
    }
}

impl<T> Default for List<T> {
    fn default() -> List<T> {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> List<T> {
        List(UnsafeCell::new(items))
    }
}

// SAFETY: it reports every item.
unsafe impl<T: Trace + Copy> Trace for List<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

/// Entries by name, in the order of their definition. No borrow outlasts a method, so none can fail.
#[derive(Clone)]
pub struct Table<T>(RefCell<IndexMap<Sym, T, FxBuildHasher>>);

impl<T: Clone> Table<T> {
    #[inline]
    pub fn get(&self, name: &Sym) -> Option<T> {
        // SAFETY: the borrow ends here, and no entry's `clone` writes a table. Method lookup is spared the flag.
        unsafe { &*self.0.as_ptr() }.get(name).cloned()
    }

    #[inline]
    pub fn contains_key(&self, name: &Sym) -> bool {
        self.0.borrow().contains_key(name)
    }

    pub fn len(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn get_index(&self, index: usize) -> Option<(Sym, T)> {
        self.0.borrow().get_index(index).map(|(&name, entry)| (name, entry.clone()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sym, T)> {
        (0..).map_while(|index| self.get_index(index))
    }

    pub fn keys(&self) -> impl Iterator<Item = Sym> {
        (0..).map_while(|index| self.0.borrow().get_index(index).map(|(&name, _)| name))
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.iter().map(|(_, entry)| entry)
    }

    pub(super) fn capacity(&self) -> usize {
        self.0.borrow().capacity()
    }

    pub(super) fn insert(&self, name: Sym, entry: T) {
        self.0.borrow_mut().insert(name, entry);
    }

    pub(super) fn remove(&self, name: Sym) -> Option<T> {
        self.0.borrow_mut().shift_remove(&name)
    }
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table(RefCell::default())
    }
}

// SAFETY: it reports every name and entry.
unsafe impl<T: Trace> Trace for Table<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

//! The table from the index in a cell's header to its class.
//!
//! It keeps alive only the core library's classes. A full collection finds the others through their instances and
//! the caches that name them, and frees the index of each that it does not. A minor one does not look at headers, and
//! spares every class.

use std::cell::{Cell, RefCell};

use lazuli_gc::{Survivors, Tracer};

use crate::heap::ClassKey;
use crate::{Class, Trace};

const MOST_IN_USE: usize = 16_000_000;

#[derive(Default)]
pub(crate) struct Registry {
    /// A free index has the first class.
    all: RefCell<Vec<Class>>,
    free: RefCell<Vec<u32>>,
    /// The indices below this are never freed.
    permanent: Cell<usize>,
    young: RefCell<Vec<Class>>,
}

impl Registry {
    /// Marking threads may call this.
    #[inline]
    pub fn at(&self, index: u32) -> Class {
        // SAFETY: no method calls out while it has a mutable borrow.
        (unsafe { &*self.all.as_ptr() })[index as usize]
    }

    pub fn is_permanent(&self, index: u32) -> bool {
        (index as usize) < self.permanent.get()
    }

    /// Leaves room for the classes that are made before a poll can refuse.
    pub fn is_nearly_full(&self) -> bool {
        self.all.borrow().len() - self.free.borrow().len() > MOST_IN_USE
    }

    /// Gives `class` an index.
    pub fn add(&self, is_permanent: bool, make: impl FnOnce(u32) -> Class) -> Class {
        let reused = if is_permanent { None } else { self.free.borrow_mut().pop() };
        let index = reused.unwrap_or_else(|| self.all.borrow().len() as u32);
        assert!((index as usize) < ClassKey::MAX_CLASSES, "out of class numbers");
        let class = make(index);
        self.young.borrow_mut().push(class);
        let mut all = self.all.borrow_mut();
        if reused.is_some() {
            all[index as usize] = class;
        } else {
            all.push(class);
        }
        if is_permanent {
            self.permanent.set(all.len());
        }
        class
    }

    pub fn forget_dead(&self, survivors: &Survivors) {
        self.young.take();
        if !survivors.is_full() {
            return;
        }
        let is_live = |class: &Class| class.value().survives(survivors);
        let (mut all, mut free) = (self.all.borrow_mut(), self.free.borrow_mut());
        let known = free.len();
        free.extend((self.permanent.get()..all.len()).rev().filter(|&at| !is_live(&all[at])).map(|at| at as u32));
        if free.len() == known {
            return;
        }
        free[known..].iter().for_each(|&index| all[index as usize] = all[0]);
        let in_use = all.iter().enumerate().filter(|&(index, class)| class.index as usize == index);
        in_use.for_each(|(_, class)| class.dependents.borrow_mut().retain(|it| is_live(it)));
    }
}

// SAFETY: it forgets the classes that it has left to die.
unsafe impl Trace for Registry {
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_full() {
            self.all.borrow()[..self.permanent.get()].trace(tracer)
        } else {
            self.young.trace(tracer)
        }
    }
}

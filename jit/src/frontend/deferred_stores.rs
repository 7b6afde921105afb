//! Assignments to variables in memory, put off until something can look: a call, an exit, or the end of the code.
//!
//! So a loop at a script's top level, or in a block whose frame is elsewhere, keeps its variables in registers too.

use lazuli_interp::abi::Register;

use super::Builder;
use super::state::State;
use crate::hir::{Field, Id};

const MAX_DEFERRED: usize = 16;

/// A store that has not been made yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeferredStore {
    /// The address of the frame, and the variable there.
    pub place: (Id, Register),
    /// Never a virtual object.
    pub value: Id,
}

impl Builder<'_> {
    /// Makes the stores that `is_due` picks by their places.
    pub(super) fn flush_stores(&mut self, is_due: impl Fn((Id, Register)) -> bool) {
        let due: Vec<_> = self.state.deferred.extract_if(.., |store| is_due(store.place)).collect();
        for DeferredStore { place: (frame, register), value } in due {
            self.set_value(Field::Local(register), frame, &[frame], value);
        }
    }

    /// The value that a variable is still to get. Another address may be of the same frame, so a store to that is made now.
    pub(super) fn deferred_value(&mut self, (frame, register): (Id, Register)) -> Option<&mut Id> {
        self.flush_stores(|other| other.1 == register && other.0 != frame);
        self.state.deferred.iter_mut().find(|store| store.place == (frame, register)).map(|store| &mut store.value)
    }

    pub(super) fn defer_store(&mut self, place: (Id, Register), value: Id) {
        self.last_assignment = self.size();
        match self.deferred_value(place) {
            Some(deferred) => *deferred = value,
            None => self.state.deferred.push(DeferredStore { place, value }),
        }
        self.state.deferred.sort_unstable();
        if self.state.deferred.len() > MAX_DEFERRED {
            self.flush_stores(|_| true);
        }
    }

    /// Leaves each path with stores to the same places.
    pub(super) fn agree_on_stores(&mut self, paths: &mut [State]) {
        let places = |path: &State| path.deferred.iter().map(|store| store.place).collect::<Vec<_>>();
        let mut common = places(&paths[0]);
        common.retain(|place| paths.iter().all(|path| path.deferred.iter().any(|store| store.place == *place)));
        for path in paths.iter_mut().filter(|path| path.deferred.len() > common.len()) {
            self.on(path, |this| this.flush_stores(|place| !common.contains(&place)));
        }
    }
}

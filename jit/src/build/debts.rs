//! Assignments to variables in memory, put off until something can look: a call, an exit, or the end of the code.
//!
//! So a loop at a script's top level, or in a block whose frame is elsewhere, keeps its variables in registers too.

use lazuli_interp::bytecode::Register;

use super::Builder;
use super::frames::register_offset;
use super::state::{Memory, State};
use crate::ir::Id;

const MAX_DEBTS: usize = 16;

/// A store that is still owed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Debt {
    /// The address of the frame, and the variable there.
    pub place: (Id, Register),
    /// Never a virtual object.
    pub value: Id,
}

impl Builder<'_> {
    /// Makes the stores that `is_due` picks by their places.
    pub(super) fn settle(&mut self, is_due: impl Fn((Id, Register)) -> bool) {
        let due: Vec<_> = self.state.debts.extract_if(.., |debt| is_due(debt.place)).collect();
        for Debt { place: (frame, register), value } in due {
            self.store_value(Memory::Local(register), frame, frame, register_offset(register), value);
        }
    }

    /// The value that is owed to a variable. Another address may be of the same frame, so what is owed there is stored.
    pub(super) fn owed_to(&mut self, (frame, register): (Id, Register)) -> Option<&mut Id> {
        self.settle(|other| other.1 == register && other.0 != frame);
        self.state.debts.iter_mut().find(|debt| debt.place == (frame, register)).map(|debt| &mut debt.value)
    }

    pub(super) fn owe(&mut self, place: (Id, Register), value: Id) {
        self.state.computed.retain(|_, (_, memory)| *memory != Memory::Local(place.1));
        match self.owed_to(place) {
            Some(owed) => *owed = value,
            None => self.state.debts.push(Debt { place, value }),
        }
        self.state.debts.sort_unstable();
        if self.state.debts.len() > MAX_DEBTS {
            self.settle(|_| true);
        }
    }

    /// Leaves each path with debts to the same places.
    pub(super) fn agree_on_debts(&mut self, paths: &mut [State]) {
        let places = |path: &State| path.debts.iter().map(|debt| debt.place).collect::<Vec<_>>();
        let mut common = places(&paths[0]);
        common.retain(|place| paths.iter().all(|path| path.debts.iter().any(|debt| debt.place == *place)));
        for path in paths.iter_mut().filter(|path| path.debts.len() > common.len()) {
            self.on(path, |this| this.settle(|place| !common.contains(&place)));
        }
    }
}

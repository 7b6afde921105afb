//! The identity of unboxed Floats, which shows only for NaN; `lazuli_interp::heap::number` has the encoding.
//!
//! Each node stands for one Ruby object, even where the arithmetic is shared. A NaN gets its serial number when it is
//! first boxed, so arithmetic pays nothing, and from then on the state holds the numbered Float in place of the first.

use super::Builder;
use super::state::{Memory, Object};
use crate::ir::{Id, Op, Rep};

impl Builder<'_> {
    /// The result of an operation on unboxed Floats.
    pub(super) fn new_float(&mut self, op: Op, arguments: &[Id]) -> Id {
        let arguments: Vec<_> = arguments.iter().map(|&id| self.original_float(id)).collect();
        let nodes_before = self.types.len();
        let result = self.pure(op, Rep::Float, &arguments);
        let is_reused = self.types.len() == nodes_before;
        if is_reused { self.emit(Op::CopyFloat, Rep::Float, &[result]) } else { result }
    }

    fn original_float(&self, id: Id) -> Id {
        let node = self.node(id);
        if node.op == Op::CopyFloat { node.arguments[0] } else { id }
    }

    /// An unboxed Float that gives the same object however often it is boxed.
    pub(super) fn identified(&mut self, float: Id) -> Id {
        if matches!(self.node(float).op, Op::Constant(_) | Op::WordToFloat | Op::IdentifyFloat) {
            return float;
        }
        self.has_identified_floats = true;
        self.pure(Op::IdentifyFloat, Rep::Float, &[float])
    }

    /// What `identified` has given for it on this path, or else itself.
    pub(super) fn known_identified(&self, float: Id) -> Id {
        let expression = Self::expression(Op::IdentifyFloat, Rep::Float, &[float]);
        self.state.computed.get(&expression).map_or(float, |&(identified, _)| identified)
    }

    /// Puts the Floats that have been identified in place of their originals, so that this outlasts a join.
    pub(super) fn adopt_identified_floats(&mut self) {
        if !std::mem::take(&mut self.has_identified_floats) {
            return;
        }
        let identified = self.state.computed.iter().filter(|((op, ..), _)| *op == Op::IdentifyFloat);
        let replacements: Vec<_> = identified.map(|(&(_, _, old, _), &(new, _))| (old, new)).collect();
        for (old, new) in replacements {
            self.replace_value(old, new);
        }
    }

    fn replace_value(&mut self, old: Id, new: Id) {
        let replace = |id: &mut Id| {
            if *id == old {
                *id = new;
            }
        };
        let state = &mut self.state;
        for frame in state.frames.iter_mut().filter(|frame| frame.registers.contains(&old)) {
            frame.registers.iter_mut().for_each(replace);
        }
        for object in state.objects.values_mut() {
            if let Object::Virtual(_, fields) = object {
                fields.iter_mut().for_each(replace);
            }
        }
        for debt in &mut state.debts {
            replace(&mut debt.value);
        }
        for (loaded, _) in state.computed.values_mut().filter(|(_, memory)| *memory != Memory::Fixed) {
            replace(loaded);
        }
    }
}

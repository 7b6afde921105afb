//! The identity of unboxed Floats, which shows only for NaN; `lazuli_interp::heap::number` has the encoding.
//!
//! Each node stands for one Ruby object, even where the arithmetic is shared. A NaN gets its serial number when it is
//! first boxed, or when it is about to have two names in the graph, so arithmetic pays nothing. From then on the state
//! holds the numbered Float in place of the first.

use super::Builder;
use super::state::{Memory, Object};
use crate::ir::{Arithmetic, FloatFunction, Id, Op, Rep};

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

    pub(super) fn may_lack_identity(&self, id: Id) -> bool {
        let node = self.node(id);
        node.rep == Rep::Float
            && !matches!(node.op, Op::Constant(_) | Op::WordToFloat | Op::UnboxFloat | Op::IdentifyFloat)
    }

    /// Such an operation leaves the serial number of its operand, which takes arithmetic to void.
    fn only_changes_sign(&self, id: Id) -> bool {
        matches!(self.node(self.original_float(id)).op, Op::FloatFunction(FloatFunction::Negate | FloatFunction::Abs))
    }

    /// An unboxed Float that gives the same object however often it is boxed.
    pub(super) fn identified(&mut self, float: Id) -> Id {
        if !self.may_lack_identity(float) {
            return float;
        }
        self.has_identified_floats = true;
        let expression = Self::expression(Op::IdentifyFloat, Rep::Float, &[float]);
        if let Some(&(known, _)) = self.state.computed.get(&expression) {
            return known;
        }
        let mut fresh = float;
        if self.only_changes_sign(float) {
            let one = self.float(1.0);
            fresh = self.pure(Op::Binary(Arithmetic::Multiply), Rep::Float, &[float, one]);
        }
        let identified = self.emit(Op::IdentifyFloat, Rep::Float, &[fresh]);
        self.state.computed.insert(expression, (identified, Memory::Fixed));
        identified
    }

    /// Identifies each Float that is held in several places, before those go separate ways. `extra` is one more place.
    pub(super) fn identify_shared_floats(&mut self, extra: Id, may_part: impl Fn(Id) -> bool) {
        let state = &self.state;
        let registers = state.frames.iter().flat_map(|frame| frame.registers.iter());
        let debts = state.debts.iter().map(|debt| &debt.value);
        let mut held: Vec<_> = registers.chain(debts).chain([&extra]).copied().collect();
        for object in state.objects.values() {
            if let Object::Virtual(_, fields) = object {
                held.extend(fields);
            }
        }
        held.retain(|&id| self.may_lack_identity(id) && may_part(id));
        held.sort_unstable();
        for places in held.chunk_by(|one, other| one == other).filter(|places| places.len() > 1) {
            self.identified(places[0]);
        }
        self.adopt_identified_floats();
    }

    /// The Float to pass to a block, with any identity that it has been given on this path.
    pub(super) fn float_for_block(&mut self, float: Id) -> Id {
        if self.only_changes_sign(float) {
            return self.identified(float);
        }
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

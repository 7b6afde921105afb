//! The identity of unboxed Floats, which shows only for NaN; `interp/src/heap/number.rs` has the encoding.
//!
//! Each node stands for one Ruby object. A NaN gets its serial number when it is
//! first boxed, or when it is about to have two names in the graph, so arithmetic pays nothing. From then on the state
//! holds the numbered Float in place of the first.

use super::Builder;
use super::state::{Fact, Known, Object};
use crate::hir::{Arithmetic, FloatFunction, Id, Op, Rep};

impl Builder<'_> {
    pub(super) fn may_lack_identity(&self, id: Id) -> bool {
        let node = self.node(id);
        node.rep == Rep::Float
            && !matches!(node.op, Op::Constant(_) | Op::WordToFloat | Op::UnboxFloat | Op::IdentifyFloat)
    }

    /// Such an operation leaves the serial number of its operand, which takes arithmetic to void.
    fn only_changes_sign(&self, id: Id) -> bool {
        matches!(self.node(id).op, Op::FloatFunction(FloatFunction::Negate | FloatFunction::Abs))
    }

    /// An unboxed Float that gives the same object however often it is boxed.
    pub(super) fn identified(&mut self, float: Id) -> Id {
        if !self.may_lack_identity(float) {
            return float;
        }
        self.has_identified_floats = true;
        if let Some(Known::Node(known)) = self.fact(Fact::Identified, float) {
            return known;
        }
        let mut fresh = float;
        if self.only_changes_sign(float) {
            let one = self.float(1.0);
            fresh = self.emit(Op::Binary(Arithmetic::Multiply), Rep::Float, &[float, one]);
        }
        let identified = self.emit(Op::IdentifyFloat, Rep::Float, &[fresh]);
        self.state.facts.insert((Fact::Identified, float), Known::Node(identified));
        identified
    }

    /// Identifies each Float that is held in several places, before those go separate ways. `extra` is one more place.
    pub(super) fn identify_shared_floats(&mut self, extra: Id, may_part: impl Fn(Id) -> bool) {
        let state = &self.state;
        let registers = state.frames.iter().flat_map(|frame| frame.registers.iter());
        let deferred = state.deferred.iter().map(|store| &store.value);
        let mut held: Vec<_> = registers.chain(deferred).chain([&extra]).copied().collect();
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
        if let Some(Known::Node(identified)) = self.fact(Fact::Identified, float) { identified } else { float }
    }

    /// Puts the Floats that have been identified in place of their originals, so that this outlasts a join.
    pub(super) fn adopt_identified_floats(&mut self) {
        if !std::mem::take(&mut self.has_identified_floats) {
            return;
        }
        let replacement = |(&key, &known): (&(Fact, Id), &Known)| match (key, known) {
            ((Fact::Identified, old), Known::Node(new)) => Some((old, new)),
            _ => None,
        };
        let replacements: Vec<_> = self.state.facts.iter().filter_map(replacement).collect();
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
        for store in &mut state.deferred {
            replace(&mut store.value);
        }
    }
}

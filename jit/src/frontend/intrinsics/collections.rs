//! Array.

use lazuli_interp::abi::argument::FIXNUM;
use lazuli_interp::abi::{ClassKey, Header, Intrinsic, Kind, Opcode, Value, array};

use super::{ANYTHING, Operands, Specialization, with};
use crate::frontend::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::types::Type;
use crate::hir::{Arithmetic, Field, Function, Id, Op, Regions, Relation, Rep, Target};
use crate::runtime::function;

/// A virtual Array up to this length is indexed by comparisons, as in `[a, b].max`.
const MAX_SELECTED: usize = 4;

impl<'b> Builder<'b> {
    pub(super) fn collection_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        match operands.key.kind() {
            Kind::Array => self.array_intrinsic(intrinsic, operands),
            Kind::String => self.string_intrinsic(intrinsic, operands),
            Kind::Hash => self.hash_intrinsic(intrinsic, operands),
            _ => None,
        }
    }

    fn array_intrinsic<'a>(&self, intrinsic: Intrinsic, operands: &Operands) -> Option<Specialization<'a, 'b>> {
        let (array, may_miss) = (operands.this, operands.is_unusual || self.is_careful());
        match (intrinsic, operands.values) {
            (Intrinsic::ArraySize, []) => with([0; 2], move |it| it.array_length(array)),
            (Intrinsic::ArrayIsEmpty, []) => with([0; 2], move |it| {
                let (length, zero) = (it.array_length(array), it.fixnum(0));
                it.compare(Relation::Equal, length, zero)
            }),
            (Intrinsic::ArrayFirst | Intrinsic::ArrayLast, []) => with([0; 2], move |it| {
                let index = it.fixnum(if intrinsic == Intrinsic::ArrayFirst { 0 } else { -1 });
                it.array_at(array, index, may_miss)
            }),
            (Intrinsic::ArrayAt, &[index]) => with([FIXNUM, 0], move |it| it.array_at(array, index, may_miss)),
            (Intrinsic::ArraySet, &[index, value]) => {
                with([FIXNUM, ANYTHING], move |it| it.array_set(array, index, value))
            }
            (Intrinsic::ArrayPush, &[value]) => with([ANYTHING; 2], move |it| {
                it.append_to_virtual(array, &[value]).unwrap_or_else(|| it.array_push(array, value))
            }),
            (Intrinsic::ArrayPop, []) => with([0; 2], move |it| it.array_pop(array)),
            _ => self.fast_path(operands),
        }
    }

    pub(in crate::frontend) fn array_length(&mut self, array: Id) -> Id {
        let frozen = self.object_in(array).and_then(|object| object.length);
        if let Some(length) = self.form_of(array).map(|(_, elements)| elements.len()).or(frozen) {
            return self.fixnum(length as i64);
        }
        let length = self.get_word(Field::ArrayLength, self.resolve(array));
        self.tag(length)
    }

    fn get_element(&mut self, array: Id, index: Id) -> Id {
        let start = self.get_word(Field::ArrayStart, array);
        self.emit(Op::Get(Field::Element), Rep::Tagged, &[start, index])
    }

    fn set_element(&mut self, array: Id, index: Id, value: Id) {
        let start = self.get_word(Field::ArrayStart, array);
        self.set_value(Field::Element, array, &[start, index], value);
    }

    /// The element at a fixed index, or nil.
    pub(in crate::frontend) fn element(&mut self, array: Id, index: usize) -> Id {
        let index = self.fixnum(index as i64);
        self.array_at(array, index, self.is_careful() || !self.skips_unseen() || self.follows_missing_element())
    }

    /// An Array that was too short for one target of an assignment is too short for the later ones.
    fn follows_missing_element(&self) -> bool {
        let (info, pc) = (&self.frame().info, self.frame().pc);
        let source =
            |pc: u32| info.code.body().ops.get(pc as usize).filter(|op| op.code == Opcode::Element).map(|op| op.b);
        source(pc).is_some() && info.profile.blame.keys().any(|&failed| failed < pc && source(failed) == source(pc))
    }

    /// An index from the start, and whether it is inside `length`. With `may_be_negative` false, a negative one is outside.
    pub(super) fn position(&mut self, index: Id, length: Id, may_be_negative: bool) -> (Id, Id) {
        let zero = self.fixnum(0);
        let from_end = |this: &mut Self| this.integer_operator(Intrinsic::Add, length, index);
        let index = if self.integer_in(index).is_some_and(i64::is_negative) {
            from_end(self)
        } else if may_be_negative {
            let is_negative = self.compare(Relation::Less, index, zero);
            self.choose(is_negative, from_end, |_| index)
        } else {
            index
        };
        (index, self.compare(Relation::Below, index, length))
    }

    /// `read` at a position that is inside. Outside gives nil if `may_miss`, and fails a check otherwise.
    pub(super) fn read_inside(
        &mut self,
        index: Id,
        length: Id,
        may_miss: bool,
        read: impl FnOnce(&mut Self, Id) -> Id,
    ) -> Id {
        let (index, is_inside) = self.position(index, length, may_miss);
        if may_miss {
            return self.choose(is_inside, |this| read(this, index), |this| this.constant(Value::NIL));
        }
        self.check(is_inside, Reason::Index);
        read(self, index)
    }

    fn array_at(&mut self, array: Id, index: Id, may_miss: bool) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let at = self.integer_in(index);
        if let Some((elements, at)) = self.elements_of(array).zip(at) {
            let at = if at < 0 { at + elements.len() as i64 } else { at };
            return elements.get(at as usize).copied().unwrap_or_else(|| self.constant(Value::NIL));
        }
        if let Some((frozen, at)) = self.frozen_in(array).zip(at) {
            return self.constant(self.vm.frozen_element(frozen, at));
        }
        let is_flat = |elements: &Vec<Id>| elements.iter().all(|&it| self.form_of(it).is_none());
        if let Some(elements) =
            self.elements_of(array).filter(|it| (1..=MAX_SELECTED).contains(&it.len()) && is_flat(it))
        {
            let length = self.fixnum(elements.len() as i64);
            return self.read_inside(index, length, may_miss, |this, index| this.select_element(&elements, index));
        }
        let array = self.tagged(array);
        let length = self.array_length(array);
        self.read_inside(index, length, may_miss, |this, index| this.get_element(array, index))
    }

    fn select_element(&mut self, elements: &[Id], index: Id) -> Id {
        let known = elements.iter().map(|&it| self.type_of(it)).reduce(Type::union).unwrap_or(Type::ANY);
        let rep = Self::rep_for(known);
        // The chosen Float must be the same object as the element.
        let elements: Vec<_> = elements.iter().map(|&element| self.identified(element)).collect();
        let first = self.in_rep(elements[0], rep);
        (1..).zip(&elements[1..]).fold(first, |earlier, (at, &element)| {
            let (at, element) = (self.fixnum(at), self.in_rep(element, rep));
            let is_there = self.compare(Relation::Equal, index, at);
            let chosen = self.emit(Op::Select, rep, &[is_there, element, earlier]);
            self.typed(chosen, known)
        })
    }

    fn array_set(&mut self, array: Id, index: Id, value: Id) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let at = self.integer_in(index);
        if at.is_some_and(|at| self.set_field(array, at as usize, value)) {
            return value;
        }
        let array = self.tagged(array);
        self.require_writable(array);
        let length = self.array_length(array);
        let (index, is_inside) = self.position(index, length, self.is_careful());
        self.check(is_inside, Reason::Index);
        self.set_element(array, index, value);
        value
    }

    /// A place that has met a shared Array takes its buffer over, and stays as fast otherwise.
    fn require_writable(&mut self, array: Id) {
        if !self.is_careful() {
            return self.require_no_flags(array, Header::FROZEN | Header::SHARED);
        }
        self.require_no_flags(array, Header::FROZEN);
        let is_own = self.test(Op::LacksFlags(Header::SHARED), array);
        self.move_buffer_unless(is_own, function!(array_unshare), array);
    }

    /// Rarely calls `function`, which may give the Array another buffer.
    fn move_buffer_unless(&mut self, test: Id, function: Function, array: Id) {
        let rare = self.branch(test, true);
        let usual = std::mem::replace(&mut self.state, rare);
        self.call_quietly(Target::Runtime(function), Regions::ARRAY_STORAGE | Regions::ELEMENTS, &[array]);
        self.changed(Regions::empty());
        self.join_with(DEAD, vec![(usual, DEAD)]);
    }

    fn array_push(&mut self, array: Id, value: Id) -> Id {
        let (array, value) =
            (self.tagged(array), if self.form_of(value).is_some() { self.tagged(value) } else { value });
        self.require_no_flags(array, Header::FROZEN);
        let index = self.array_length(array);
        let (length, capacity) = (self.untag(index), self.get_word(Field::ArrayCapacity, array));
        let has_room = self.compare(Relation::Less, length, capacity);
        self.move_buffer_unless(has_room, function!(array_grow), array);
        let longer = self.with_word(Arithmetic::Add, length, 1);
        self.set(Field::ArrayLength, &[array], longer);
        self.set_element(array, index, value);
        self.last_assignment = self.size();
        array
    }

    fn array_pop(&mut self, array: Id) -> Id {
        let array = self.tagged(array);
        self.require_no_flags(array, Header::FROZEN);
        let (length, last) = (self.array_length(array), self.fixnum(-1));
        self.read_inside(last, length, true, |this, index| {
            let (last, shorter) = (this.get_element(array, index), this.untag(index));
            this.set(Field::ArrayLength, &[array], shorter);
            let phase = this.with_word(Arithmetic::And, shorter, array::TRIM_PERIOD as i64 - 1);
            let is_due = this.equals_word(phase, array::TRIM_PHASE);
            let can_wait = this.not(is_due);
            this.move_buffer_unless(can_wait, function!(array_trim), array);
            last
        })
    }
}

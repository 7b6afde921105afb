//! Constants, changes of representation, and tests, each folded where the types decide it.

use lazuli_interp::abi::{ClassKey, Kind, Value};

use super::state::{Fact, Known};
use super::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::types::{self, Type};
use crate::hir::{Arithmetic, Id, Op, Relation, Rep};
use crate::profile::{Class, Code, ObjectProfile};
use crate::runtime::assumption::Assumption;

impl Builder<'_> {
    pub(super) fn word(&mut self, bits: impl TryInto<i128>) -> Id {
        self.graph.floating(Op::Constant(bits.try_into().unwrap_or_default() as u64), Rep::Word, Type::ANY)
    }

    /// A cell that is only passed on or compared.
    pub(super) fn pointer(&mut self, cell: impl Into<Value>) -> Id {
        let cell = cell.into();
        self.refer_to(cell);
        self.word(cell.bits())
    }

    pub(super) fn code_or_null(&mut self, code: Option<Code>) -> Id {
        match code {
            Some(code) => self.pointer(code),
            None => self.word(0),
        }
    }

    pub(super) fn float(&mut self, number: f64) -> Id {
        self.graph.floating(Op::Constant(number.to_bits()), Rep::Float, Type::of_kinds(types::FLOAT))
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Id {
        self.graph.boolean(truth)
    }

    pub(super) fn fixnum(&mut self, number: i64) -> Id {
        self.constant(Value::fixnum(number))
    }

    pub(super) fn constant(&mut self, value: Value) -> Id {
        if let Some(known) = self.graph.find_floating(Op::Constant(value.bits()), Rep::Tagged) {
            return known;
        }
        let known = match value {
            Value::UNSET => Type::of_kinds(types::UNSET),
            Value::THROWN => Type::ANY,
            _ => self.type_for(self.key_of_constant(value)),
        };
        if value.is_cell() || value.as_symbol().is_some() {
            self.refer_to(value);
        }
        self.graph.floating(Op::Constant(value.bits()), Rep::Tagged, known)
    }

    pub(super) fn key_of_constant(&self, value: Value) -> ClassKey {
        if value.is_cell() { self.vm.object(value).key } else { value.class_key() }
    }

    /// A cell's key is part of its type only while no instance of its class has a singleton class.
    pub(super) fn type_for(&mut self, key: ClassKey) -> Type {
        let kinds = types::kind_of(key);
        if kinds != types::CELL {
            return Type::of_kinds(kinds);
        }
        let class = self.vm.class(key.class_index());
        if class.has_instance_with_singleton {
            self.refer_to(class.handle);
            return Type::of_kinds(kinds);
        }
        self.assume(Assumption::NoSingletons(class.handle));
        Type { kinds, cell_key: Some(key) }
    }

    pub(super) fn bits_of(&self, id: Id) -> Option<i64> {
        match (self.node(id).op, self.node(id).rep) {
            (_, Rep::Float | Rep::Bool) => None,
            (Op::Constant(bits), _) => Some(bits as i64),
            _ => self.type_of(id).only_value().map(|value| value.bits() as i64),
        }
    }

    /// Only the VM's thread may look into it if it is a cell.
    pub(super) fn constant_of(&self, id: Id) -> Option<Value> {
        match (self.node(id).op, self.node(id).rep) {
            // SAFETY: a tagged constant is a value that the unit refers to.
            (Op::Constant(bits), Rep::Tagged) => Some(unsafe { Value::from_bits(bits) }),
            (Op::Constant(bits), Rep::Float) => Value::try_flonum(f64::from_bits(bits)),
            _ => self.type_of(id).only_value(),
        }
    }

    pub(super) fn integer_in(&self, id: Id) -> Option<i64> {
        self.constant_of(id)?.as_fixnum()
    }

    pub(super) fn object_in(&self, id: Id) -> Option<ObjectProfile> {
        self.constant_of(id).filter(|value| value.is_cell()).map(|cell| self.vm.object(cell))
    }

    pub(super) fn class_in(&self, id: Id) -> Option<Class> {
        self.object_in(id)?.class
    }

    /// The constant, if it is a frozen cell.
    pub(super) fn frozen_in(&self, id: Id) -> Option<Value> {
        self.constant_of(id).filter(|&value| value.is_cell() && self.vm.object(value).is_frozen)
    }

    /// The value as Ruby code holds it. An object that was virtual escapes.
    pub(super) fn tagged(&mut self, id: Id) -> Id {
        let id = self.resolve(id);
        if let Some(value) = self.constant_of(id).filter(|_| self.node(id).rep != Rep::Word) {
            return self.constant(value);
        }
        let (node, known) = (self.node(id), self.node(id).known);
        let tagged = match (node.op, node.rep) {
            (Op::Virtual, _) => return self.allocate(id),
            (Op::UnboxFloat, _) => return node.arguments[0],
            (_, Rep::Float) => {
                let identified = self.identified(id);
                self.emit(Op::BoxFloat, Rep::Tagged, &[identified])
            }
            (_, Rep::Bool) => {
                let (yes, no) = (self.constant(Value::TRUE), self.constant(Value::FALSE));
                self.emit(Op::Select, Rep::Tagged, &[id, yes, no])
            }
            _ => return id,
        };
        self.typed(tagged, known)
    }

    /// `id` is known to be a Float.
    pub(super) fn unboxed(&mut self, id: Id) -> Id {
        if self.node(id).rep == Rep::Float {
            return id;
        }
        let constant =
            self.constant_of(id).and_then(|it| if it.is_cell() { self.vm.object(it).float } else { it.unbox_float() });
        match (self.node(id).op, constant) {
            (_, Some(number)) => self.float(number),
            (Op::BoxFloat, _) => self.node(id).arguments[0],
            _ => self.emit(Op::UnboxFloat, Rep::Float, &[id]),
        }
    }

    /// An operation on words.
    pub(super) fn binary(&mut self, operation: Arithmetic, left: Id, right: Id) -> Id {
        let folded = match (operation, self.bits_of(left), self.bits_of(right)) {
            (Arithmetic::Add, Some(x), Some(y)) => x.wrapping_add(y),
            (Arithmetic::And, Some(x), Some(y)) => x & y,
            (Arithmetic::Or, Some(x), Some(y)) => x | y,
            (Arithmetic::Xor, Some(x), Some(y)) => x ^ y,
            (Arithmetic::Min, Some(x), Some(y)) => x.min(y),
            (Arithmetic::FloorDivide, Some(x), Some(y @ 1..)) => x.div_euclid(y),
            _ => return self.emit(Op::Binary(operation), Rep::Word, &[left, right]),
        };
        self.word(folded)
    }

    pub(super) fn with_word(&mut self, operation: Arithmetic, left: Id, right: i64) -> Id {
        let right = self.word(right);
        self.binary(operation, left, right)
    }

    /// The word that a fixnum was made from, if there is one.
    pub(super) fn word_behind(&self, fixnum: Id) -> Option<Id> {
        (self.node(fixnum).op == Op::Tag).then(|| self.node(fixnum).arguments[0])
    }

    pub(super) fn untag(&mut self, fixnum: Id) -> Id {
        match (self.integer_in(fixnum), self.word_behind(fixnum)) {
            (Some(number), _) => self.word(number),
            (_, Some(word)) => word,
            _ => self.emit(Op::Untag, Rep::Word, &[fixnum]),
        }
    }

    /// The fixnum for a word that fits.
    pub(super) fn tag(&mut self, word: Id) -> Id {
        match self.bits_of(word) {
            Some(number) => self.fixnum(number),
            None => self.emit_integer(Op::Tag, &[word]),
        }
    }

    pub(super) fn emit_integer(&mut self, op: Op, arguments: &[Id]) -> Id {
        let result = self.emit(op, Rep::Tagged, arguments);
        self.typed(result, Type::INTEGER)
    }

    pub(super) fn not(&mut self, test: Id) -> Id {
        match (self.truth_of(test), self.node(test).op) {
            (Some(truth), _) => self.boolean(!truth),
            (_, Op::Not) => self.node(test).arguments[0],
            _ => self.emit(Op::Not, Rep::Bool, &[test]),
        }
    }

    /// Compares two words, two tagged values or two unboxed floats.
    pub(super) fn compare(&mut self, relation: Relation, left: Id, right: Id) -> Id {
        if let Some((x, y)) = self.bits_of(left).zip(self.bits_of(right)) {
            return self.boolean(match relation {
                Relation::Equal => x == y,
                Relation::Less => x < y,
                Relation::LessOrEqual => x <= y,
                Relation::Below => (x as u64) < y as u64,
            });
        }
        let are_integers = [left, right].iter().all(|&it| self.type_of(it).is(types::FIXNUM));
        self.emit(
            if are_integers { Op::CompareIntegers(relation) } else { Op::Compare(relation) },
            Rep::Bool,
            &[left, right],
        )
    }

    pub(super) fn equals_word(&mut self, left: Id, right: impl TryInto<i128>) -> Id {
        let right = self.word(right);
        self.compare(Relation::Equal, left, right)
    }

    /// Whether none of the bits in `mask` is set.
    pub(super) fn lacks_bits(&mut self, word: Id, mask: impl Into<i64>) -> Id {
        let masked = self.with_word(Arithmetic::And, word, mask.into());
        self.equals_word(masked, 0)
    }

    /// `equal?`.
    pub(super) fn identical(&mut self, left: Id, right: Id) -> Id {
        let (left, right) = (self.with_real_integer(left), self.with_real_integer(right));
        let is_virtual = |id| self.node(id).op == Op::Virtual;
        if is_virtual(left) || is_virtual(right) || !self.type_of(left).may_be(self.type_of(right).kinds) {
            return self.boolean(left == right);
        }
        for (one, other) in [(left, right), (right, left)] {
            if self.type_of(one).is(types::NIL) {
                return self.is_kind(other, types::NIL);
            }
        }
        let (left, right) = (self.tagged(left), self.tagged(right));
        self.compare(Relation::Equal, left, right)
    }

    /// One of the tests of a value's type.
    pub(super) fn test(&mut self, test: Op, value: Id) -> Id {
        match self.type_of(value).decides(test) {
            Some(truth) => self.boolean(truth),
            None => self.emit(test, Rep::Bool, &[self.resolve(value)]),
        }
    }

    /// Tests for one kind other than a cell, or for nil and false together.
    pub(super) fn is_kind(&mut self, value: Id, kinds: u8) -> Id {
        let known = self.type_of(value);
        match known.decides(Op::IsKind(kinds)) {
            Some(truth) => self.boolean(truth),
            None if self.node(value).rep == Rep::Bool && kinds & types::TRUE != 0 => value,
            None if self.node(value).rep == Rep::Bool => self.not(value),
            None => self.test(Op::IsKind(kinds & known.kinds), value),
        }
    }

    pub(super) fn is_truthy(&mut self, value: Id) -> Id {
        let is_falsy = self.is_kind(value, types::NIL | types::FALSE);
        self.not(is_falsy)
    }

    pub(super) fn key_of(&self, value: Id) -> Option<ClassKey> {
        let value = self.resolve(value);
        let unstable = || {
            if let Some(Known::Bits(bits)) = self.fact(Fact::Class, value) { ClassKey::from_bits(bits) } else { None }
        };
        let form = self.form_of(value).map(|(form, _)| form).filter(|form| !form.is_integer());
        form.map(Self::key_for).or(self.type_of(value).key()).or_else(unstable)
    }

    /// Of a node that has just been made.
    pub(super) fn made_with_key(&mut self, cell: Id, key: ClassKey) -> Id {
        let known = self.type_for(key);
        if known.cell_key.is_none() && cell != DEAD {
            self.state.facts.insert((Fact::Class, cell), Known::Bits(key.bits()));
        }
        self.typed(cell, known)
    }

    pub(super) fn require_cell(&mut self, value: Id) {
        let test = self.test(Op::IsCell, value);
        self.check(test, Reason::Class);
    }

    pub(super) fn require_key(&mut self, value: Id, key: ClassKey) {
        let value = self.with_real_integer(value);
        let decided =
            self.key_of(value).map(|known| known == key).or((!self.type_of(value).may_have(key)).then_some(false));
        let test = match (decided, types::kind_of(key)) {
            (Some(truth), _) => self.boolean(truth),
            (_, types::FLOAT) if self.misses.is_none() => return self.unbox_or_exit(value),
            (_, types::CELL) => return self.require_class(value, key),
            (_, kind) => self.is_kind(value, kind),
        };
        self.check(test, Reason::Class);
    }

    fn require_class(&mut self, value: Id, key: ClassKey) {
        let is_stable = self.type_for(key).cell_key.is_some();
        self.require_cell(value);
        let test = self.test(Op::HasClass { key, is_stable }, value);
        self.check(test, Reason::Class);
        if !is_stable {
            self.state.facts.insert((Fact::Class, value), Known::Bits(key.bits()));
        }
    }

    /// Checks how a value is laid out, whatever its class.
    pub(super) fn require_kind(&mut self, value: Id, kind: Kind) {
        let test = match self.key_of(value) {
            Some(key) => self.boolean(key.kind() == kind),
            None => {
                self.require_cell(value);
                self.test(Op::HasLayoutKind(kind), value)
            }
        };
        self.check(test, Reason::Class);
    }

    fn unbox_or_exit(&mut self, value: Id) {
        let exit = self.exit_here(Reason::Class);
        let unboxed = self.emit(Op::UnboxFloat, Rep::Float, &[value]);
        self.graph[unboxed].exit = Some(exit);
        self.narrow(value, Type::of_kinds(types::FLOAT));
    }
}

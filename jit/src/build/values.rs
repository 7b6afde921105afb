//! Constants, changes of representation, and tests, each folded where the types decide it.

use lazuli_interp::heap::{ClassKey, Header};
use lazuli_interp::tier::Change;
use lazuli_interp::{Kind, Value};

use super::state::Memory;
use super::types::{self, Type};
use super::{Builder, DEAD};
use crate::ir::{Arithmetic, Id, Op, Relation, Rep, Width};
use crate::runtime::Function;
use crate::unit::Reason;

impl Builder<'_> {
    /// A node that is made where it is used.
    pub(super) fn floating(&mut self, op: Op, rep: Rep, known: Type) -> Id {
        self.constants.get(&(op, rep)).copied().unwrap_or_else(|| {
            let id = self.add_node(op, rep, &[], known);
            self.constants.insert((op, rep), id);
            id
        })
    }

    pub(super) fn word(&mut self, bits: impl TryInto<i128>) -> Id {
        self.floating(Op::Constant(bits.try_into().unwrap_or_default() as u64), Rep::Word, Type::ANY)
    }

    /// The address of something that lives as long as a cell that the unit refers to.
    pub(super) fn address<T>(&mut self, target: &T) -> Id {
        self.word(std::ptr::from_ref(target) as usize)
    }

    pub(super) fn float(&mut self, number: f64) -> Id {
        self.floating(Op::Constant(number.to_bits()), Rep::Float, Type::of_kinds(types::FLOAT))
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Id {
        self.floating(
            Op::Constant(truth.into()),
            Rep::Bool,
            Type::of_kinds(if truth { types::TRUE } else { types::FALSE }),
        )
    }

    pub(super) fn fixnum(&mut self, number: i64) -> Id {
        self.constant(Value::fixnum(number))
    }

    pub(super) fn constant(&mut self, value: Value) -> Id {
        if let Some(&known) = self.constants.get(&(Op::Constant(value.bits()), Rep::Tagged)) {
            return known;
        }
        let known = match value.as_fixnum() {
            Some(number) => Type::range(number, number),
            None if value == Value::UNSET => Type::of_kinds(types::UNSET),
            None if value == Value::THROWN => Type::ANY,
            None => self.type_for(value.class_key()),
        };
        if value.is_cell() || value.as_symbol().is_some() {
            self.refer_to(value);
        }
        self.floating(Op::Constant(value.bits()), Rep::Tagged, known)
    }

    /// A cell's key is part of its type only while no instance of its class has a singleton class.
    pub(super) fn type_for(&mut self, key: ClassKey) -> Type {
        let (kinds, class) = (types::kind_of(key), self.cx.class_at(key.class_index()));
        let is_stable = kinds == types::CELL && !class.has_instance_with_singleton();
        if is_stable {
            self.assume(Change::Singleton(class));
        } else if kinds == types::CELL {
            self.refer_to(class);
        }
        Type { cell_key: is_stable.then_some(key), ..Type::of_kinds(kinds) }
    }

    pub(super) fn bits_of(&self, id: Id) -> Option<i64> {
        match (self.node(id).op, self.node(id).rep) {
            (_, Rep::Float | Rep::Bool) => None,
            (Op::Constant(bits), _) => Some(bits as i64),
            _ => self.type_of(id).only_value().map(|value| value.bits() as i64),
        }
    }

    pub(super) fn constant_of(&self, id: Id) -> Option<Value> {
        match (self.node(id).op, self.node(id).rep) {
            // SAFETY: a tagged constant is a value that the unit refers to.
            (Op::Constant(bits), Rep::Tagged) => Some(unsafe { Value::from_bits(bits) }),
            (Op::Constant(bits), Rep::Float) => Value::try_flonum(f64::from_bits(bits)),
            _ => self.type_of(id).only_value(),
        }
    }

    /// The value as Ruby code holds it. An object that was virtual escapes.
    pub(super) fn tagged(&mut self, id: Id) -> Id {
        let id = self.resolve(id);
        if let Some(value) = self.constant_of(id).filter(|_| self.node(id).rep != Rep::Word) {
            return self.constant(value);
        }
        let (node, known) = (self.node(id), self.type_of(id));
        let tagged = match (node.op, node.rep) {
            (Op::Virtual, _) => return self.allocate(id),
            (Op::UnboxFloat, _) => return node.arguments[0],
            (_, Rep::Float) => {
                let identified = self.identified(id);
                self.pure(Op::BoxFloat, Rep::Tagged, &[identified])
            }
            (_, Rep::Bool) => {
                let (yes, no) = (self.constant(Value::TRUE), self.constant(Value::FALSE));
                self.pure(Op::Select, Rep::Tagged, &[id, yes, no])
            }
            _ => return id,
        };
        self.narrow(tagged, known);
        tagged
    }

    /// `id` is known to be a Float.
    pub(super) fn unboxed(&mut self, id: Id) -> Id {
        match (self.node(id).op, self.constant_of(id).and_then(Value::unbox_float)) {
            _ if self.node(id).rep == Rep::Float => id,
            (_, Some(number)) => self.float(number),
            (Op::BoxFloat, _) => self.node(id).arguments[0],
            _ => self.pure(Op::UnboxFloat, Rep::Float, &[id]),
        }
    }

    pub(super) fn binary(&mut self, operation: Arithmetic, rep: Rep, left: Id, right: Id) -> Id {
        use Arithmetic::*;
        let folded = match (operation, self.bits_of(left), self.bits_of(right)) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, _, Some(0)) if self.node(left).rep == rep => {
                return left;
            }
            (Add, Some(x), Some(y)) => x.wrapping_add(y),
            (Subtract, Some(x), Some(y)) => x.wrapping_sub(y),
            (And, Some(x), Some(y)) => x & y,
            (Or, Some(x), Some(y)) => x | y,
            (Xor, Some(x), Some(y)) => x ^ y,
            (ShiftLeft, Some(x), Some(y)) => x.wrapping_shl(y as u32),
            (ShiftRight, Some(x), Some(y)) => x.wrapping_shr(y as u32),
            _ => return self.pure(Op::Binary(operation), rep, &[left, right]),
        };
        if rep == Rep::Tagged { self.fixnum(folded >> 1) } else { self.word(folded) }
    }

    /// An operation on words, with a constant on the right.
    pub(super) fn with_word(&mut self, operation: Arithmetic, left: Id, right: i64) -> Id {
        let right = self.word(right);
        self.binary(operation, Rep::Word, left, right)
    }

    /// The word that a fixnum was made from, if there is one.
    pub(super) fn word_behind(&self, fixnum: Id) -> Option<Id> {
        self.state.computed.get(&(Op::Phi, Rep::Word, fixnum, DEAD)).map(|&(word, _)| word)
    }

    pub(super) fn untag(&mut self, fixnum: Id) -> Id {
        self.word_behind(fixnum).unwrap_or_else(|| self.with_word(Arithmetic::ShiftRight, fixnum, 1))
    }

    /// The fixnum for a word that is within `range`.
    pub(super) fn tag(&mut self, word: Id, range: Type) -> Id {
        let (doubled, one) = (self.with_word(Arithmetic::ShiftLeft, word, 1), self.word(1));
        let fixnum = self.binary(Arithmetic::Add, Rep::Tagged, doubled, one);
        self.remember((Op::Phi, Rep::Word, fixnum, DEAD), word, Memory::Fixed);
        self.narrow(fixnum, range);
        fixnum
    }

    pub(super) fn not(&mut self, test: Id) -> Id {
        match (self.truth_of(test), self.node(test).op) {
            (Some(truth), _) => self.boolean(!truth),
            (_, Op::Not) => self.node(test).arguments[0],
            _ => self.pure(Op::Not, Rep::Bool, &[test]),
        }
    }

    /// Compares two words, two tagged values or two unboxed floats.
    pub(super) fn compare(&mut self, relation: Relation, left: Id, right: Id) -> Id {
        let bounds = |id| match self.type_of(id) {
            known if known.is(types::FIXNUM) => Some((2 * known.least + 1, 2 * known.most + 1)),
            _ => self.bits_of(id).map(|bits| (bits, bits)),
        };
        let decided = bounds(left).zip(bounds(right)).and_then(|((a, b), (c, d))| match relation {
            Relation::Equal => (b < c || d < a || a == b && c == d).then_some(a == c && b == d),
            Relation::Below if a < 0 || c < 0 => None,
            Relation::Less | Relation::Below => (b < c || a >= d).then_some(b < c),
            Relation::LessOrEqual => (b <= c || a > d).then_some(b <= c),
        });
        match decided {
            Some(truth) => self.boolean(truth),
            None => self.pure(Op::Compare(relation), Rep::Bool, &[left, right]),
        }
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
        let (left, right) = (self.resolve(left), self.resolve(right));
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

    /// Tests for one kind other than a cell, or for nil and false together.
    pub(super) fn is_kind(&mut self, value: Id, kinds: u8) -> Id {
        let known = self.type_of(value);
        if known.is(kinds) || !known.may_be(kinds) {
            return self.boolean(known.is(kinds));
        }
        if self.node(value).rep == Rep::Bool {
            return if kinds & types::TRUE != 0 { value } else { self.not(value) };
        }
        let value = self.resolve(value);
        let test = match Type::of_kinds(kinds & known.kinds).only_value() {
            Some(only) => self.equals_word(value, only.bits()),
            None if kinds == types::FIXNUM => {
                let is_other = self.lacks_bits(value, 1);
                self.not(is_other)
            }
            None if kinds == types::FLOAT => self.pure(Op::IsFloat, Rep::Bool, &[value]),
            None if kinds == types::SYMBOL => {
                let tag = self.with_word(Arithmetic::And, value, 0xff);
                self.equals_word(tag, Value::SYMBOL_TAG)
            }
            None => self.lacks_bits(value, !(Value::NIL.bits() as i64)),
        };
        if self.truth_of(test).is_none() {
            self.kind_tests.insert(
                test,
                (value, Type::of_kinds(kinds & known.kinds).only_value().map_or(kinds, |_| kinds & known.kinds)),
            );
        }
        test
    }

    pub(super) fn is_truthy(&mut self, value: Id) -> Id {
        let is_falsy = self.is_kind(value, types::NIL | types::FALSE);
        self.not(is_falsy)
    }

    fn key_expression(cell: Id) -> super::state::Expression {
        Self::expression(Op::Load(Width::Half, Header::KEY_OFFSET), Rep::Word, &[cell])
    }

    pub(super) fn key_of(&self, value: Id) -> Option<ClassKey> {
        let value = self.resolve(value);
        let loaded = || self.bits_of(self.state.computed.get(&Self::key_expression(value))?.0);
        let unstable = || loaded().and_then(|bits| ClassKey::from_bits(bits as u32));
        self.form_of(value).map(|(form, _)| Self::key_for(form)).or(self.type_of(value).key()).or_else(unstable)
    }

    pub(super) fn learn_key(&mut self, cell: Id, key: ClassKey) {
        let (known, bits) = (self.type_for(key), self.word(key.bits()));
        self.narrow(cell, known);
        if known.cell_key.is_none() {
            self.state.computed.insert(Self::key_expression(cell), (bits, Memory::Key));
        }
    }

    pub(super) fn require_cell(&mut self, value: Id) {
        let known = self.type_of(value);
        if !known.is(types::CELL) {
            let test = if known.may_be(types::CELL) {
                self.pure(Op::IsCell, Rep::Bool, &[value])
            } else {
                self.boolean(false)
            };
            self.check(test, Reason::Class);
        }
    }

    pub(super) fn require_key(&mut self, value: Id, key: ClassKey) {
        let value = self.resolve(value);
        let decided =
            self.key_of(value).map(|known| known == key).or((!self.type_of(value).may_have(key)).then_some(false));
        let test = match (decided, types::kind_of(key)) {
            (Some(truth), _) => self.boolean(truth),
            (_, types::FLOAT) if self.misses.is_none() => return self.unbox_or_exit(value),
            (_, types::CELL) => {
                self.require_cell(value);
                if self.type_of(value).is(types::CELL | types::FLOAT) && self.type_of(value).key() == Some(key) {
                    return;
                }
                let actual = self.load(Memory::Key, Width::Half, Rep::Word, value, Header::KEY_OFFSET);
                let test = self.equals_word(actual, key.bits());
                self.check(test, Reason::Class);
                return self.learn_key(value, key);
            }
            (_, kind) => self.is_kind(value, kind),
        };
        self.check(test, Reason::Class);
    }

    /// Checks how a value is laid out, whatever its class.
    pub(super) fn require_kind(&mut self, value: Id, kind: Kind) {
        let test = match self.key_of(value) {
            Some(key) => self.boolean(key.kind() == kind),
            None => {
                self.require_cell(value);
                let actual = self.load(Memory::Fixed, Width::Byte, Rep::Word, self.resolve(value), Header::KEY_OFFSET);
                self.equals_word(actual, kind as u8)
            }
        };
        self.check(test, Reason::Class);
        self.narrow(value, Type::of_kinds(types::CELL));
    }

    fn unbox_or_exit(&mut self, value: Id) {
        let exit = self.exit_here(Reason::Class);
        let unboxed = self.emit(Op::UnboxFloat, Rep::Float, &[value]);
        self.built.graph.nodes[unboxed.0 as usize].exit = Some(exit);
        self.remember(Self::expression(Op::UnboxFloat, Rep::Float, &[value]), unboxed, Memory::Fixed);
        self.narrow(value, Type::of_kinds(types::FLOAT));
    }

    pub(super) fn function_address(&mut self, address: *const (), name: impl FnOnce(&Self) -> String) -> Id {
        if self.request.jit.config.dump.ir {
            let name = name(self);
            self.built.functions.insert(address as u64, name);
        }
        self.word(address as usize)
    }

    pub(super) fn call_address(&mut self, target: Id, arguments: &[Id]) -> Id {
        let cx = self.floating(Op::Argument(0), Rep::Word, Type::ANY);
        self.emit(Op::Call, Rep::Tagged, &[&[target, cx], arguments].concat())
    }

    /// Calls a function of `runtime` that runs no Ruby. The caller notes what it changes.
    pub(super) fn call_leaf(&mut self, function: Function, arguments: &[Id]) -> Id {
        let target = self.function_address(function.address, |_| function.name.into());
        self.call_address(target, arguments)
    }

    /// Calls a quick function, which may decline.
    pub(super) fn call_quick(&mut self, function: Function, arguments: &[Id]) -> Id {
        let result = self.call_leaf(function, arguments);
        self.typed(result, Type::ANY);
        let has_declined = self.is_kind(result, types::UNSET);
        let test = self.not(has_declined);
        self.check(test, Reason::Declined);
        result
    }

    /// Writes values to the outgoing buffer, and gives its address.
    pub(super) fn outgoing(&mut self, values: &[Id]) -> Id {
        let buffer = self.floating(Op::Outgoing, Rep::Word, Type::ANY);
        self.built.graph.outgoing_words = self.built.graph.outgoing_words.max(values.len() as u32);
        for (index, &value) in values.iter().enumerate() {
            let value = self.tagged(value);
            self.initialize(Width::Word, buffer, 8 * index, value);
        }
        buffer
    }
}

//! Float and Math, and the choice between Integer and Float arithmetic.

use lazuli_interp::abi::argument::{FIXNUM, FLOAT, OTHER};
use lazuli_interp::abi::{ClassKey, Core, Intrinsic, Value, sym};

use super::{Operands, Specialization, with};
use crate::frontend::Builder;
use crate::hir::frame_state::Reason;
use crate::hir::{Arithmetic, FloatFunction, Function, Id, Op, Regions, Relation, Rep, Target, types};
use crate::runtime::function;

/// Integers up to this size are exact as floats.
const EXACT_IN_FLOAT: i64 = 1 << 53;

impl<'b> Builder<'b> {
    pub(super) fn number_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        use Intrinsic::*;
        let &Operands { key, this: x, kinds: [kinds, _], .. } = operands;
        let (is_integer, is_number) = (key == ClassKey::FIXNUM, key == ClassKey::FIXNUM || key == ClassKey::FLOAT);
        let numbers = [FIXNUM | FLOAT, 0];
        match (intrinsic, operands.values) {
            (Sqrt | Sin | Cos | Exp, &[y]) if self.assume_builtin(Core::Integer as u32, sym::TO_F) => {
                with(numbers, move |it| {
                    let y = it.by_number(y, kinds, FLOAT, |it, y| it.as_float(y));
                    it.math(intrinsic, y)
                })
            }
            _ if !is_number => None,
            // Anything else that is not a number is asked in turn.
            (Equal, &[y])
                if is_integer && kinds & !FIXNUM == OTHER && !self.is_careful() && self.nil_equals_only_itself() =>
            {
                with([FIXNUM | OTHER, 0], move |it| {
                    let is_nil = it.is_kind(y, types::NIL);
                    it.choose(
                        is_nil,
                        |it| it.boolean(false),
                        |it| {
                            let is_fixnum = it.is_kind(y, types::FIXNUM);
                            it.check(is_fixnum, Reason::Operand);
                            if it.is_alive() { it.compare(Relation::Equal, x, y) } else { is_fixnum }
                        },
                    )
                })
            }
            (Add | Subtract | Multiply | Divide | Less | LessOrEqual | Greater | GreaterOrEqual | Equal, &[y]) => {
                with(numbers, move |it| {
                    it.by_number(y, kinds, if is_integer { FIXNUM } else { FLOAT }, |it, y| {
                        match is_integer && it.type_of(y).is(types::FIXNUM) {
                            true => it.integer_operator(intrinsic, x, y),
                            false => it.float_operator(intrinsic, x, y),
                        }
                    })
                })
            }
            (Power | Compare, &[y]) if !is_integer => {
                with(numbers, move |it| it.by_number(y, kinds, FLOAT, |it, y| it.float_operator(intrinsic, x, y)))
            }
            (Power, &[y]) if self.constant_of(y) == Some(Value::fixnum(2)) => {
                with(numbers, move |it| it.integer_operator(Multiply, x, x))
            }
            (Modulo | Compare | BitAnd | BitOr | BitXor | BitAt | ShiftLeft | ShiftRight, &[y]) if is_integer => {
                with([FIXNUM, 0], move |it| {
                    it.require_key(y, ClassKey::FIXNUM);
                    it.integer_operator(intrinsic, x, y)
                })
            }
            (
                Negate | Abs | BitNot | Succ | Pred | IsZero | IsPositive | IsNegative | IsEven | IsOdd | ToFloat
                | Truncate | Floor | Ceil,
                [],
            ) if is_integer => with([0; 2], move |it| it.integer_function(intrinsic, x)),
            (Negate | Abs | IsZero | IsPositive | IsNegative | IsNan | ToFloat | Truncate | Floor | Ceil, []) => {
                with([0; 2], move |it| it.float_function(intrinsic, x))
            }
            _ => None,
        }
    }

    fn nil_equals_only_itself(&mut self) -> bool {
        self.assume_builtin(Core::NilClass as u32, sym::EQUAL)
    }

    /// Runs `each` with `value` known to be a fixnum or a Float, whichever `kinds` has, or else `usual`.
    fn by_number(&mut self, value: Id, kinds: u8, usual: u8, each: impl Fn(&mut Self, Id) -> Id) -> Id {
        let as_key = |this: &mut Self, key| {
            this.require_key(value, key);
            each(this, value)
        };
        match if kinds & (FIXNUM | FLOAT) == 0 { usual } else { kinds & (FIXNUM | FLOAT) } {
            FIXNUM => as_key(self, ClassKey::FIXNUM),
            FLOAT => as_key(self, ClassKey::FLOAT),
            _ => {
                let is_fixnum = self.is_kind(value, types::FIXNUM);
                self.choose(is_fixnum, |this| as_key(this, ClassKey::FIXNUM), |this| as_key(this, ClassKey::FLOAT))
            }
        }
    }

    pub(super) fn as_float(&mut self, number: Id) -> Id {
        if !self.type_of(number).is(types::FIXNUM) {
            return self.unboxed(number);
        }
        let word = self.untag(number);
        self.bits_of(word)
            .map_or_else(|| None, |known| Some(self.float(known as f64)))
            .unwrap_or_else(|| self.emit(Op::WordToFloat, Rep::Float, &[word]))
    }

    pub(super) fn ordering(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        match intrinsic {
            Intrinsic::Less => self.compare(Relation::Less, x, y),
            Intrinsic::LessOrEqual => self.compare(Relation::LessOrEqual, x, y),
            Intrinsic::Greater => self.compare(Relation::Less, y, x),
            Intrinsic::GreaterOrEqual => self.compare(Relation::LessOrEqual, y, x),
            _ => self.compare(Relation::Equal, x, y),
        }
    }

    /// `<=>`.
    pub(super) fn sign_of_order(&mut self, x: Id, y: Id) -> Id {
        let [is_less, is_greater] = [(x, y), (y, x)].map(|(low, high)| self.compare(Relation::Less, low, high));
        let [before, same, after] = [-1, 0, 1].map(|number| self.fixnum(number));
        let otherwise = self.emit_integer(Op::Select, &[is_greater, after, same]);
        self.emit_integer(Op::Select, &[is_less, before, otherwise])
    }

    pub(super) fn require_order(&mut self, relation: Relation, low: Id, high: Id) {
        let test = self.compare(relation, low, high);
        self.check(test, Reason::Operand);
    }

    pub(super) fn require_between(&mut self, number: Id, least: i64, most: i64) {
        let (low, high) = (self.fixnum(least), self.fixnum(most));
        self.require_order(Relation::LessOrEqual, low, number);
        if most < Value::MAX_FIXNUM {
            self.require_order(Relation::LessOrEqual, number, high);
        }
    }

    fn float_operator(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        let operation = match intrinsic {
            Intrinsic::Add => Some(Arithmetic::Add),
            Intrinsic::Subtract => Some(Arithmetic::Subtract),
            Intrinsic::Multiply => Some(Arithmetic::Multiply),
            Intrinsic::Divide => Some(Arithmetic::Divide),
            _ => None,
        };
        for number in [x, y] {
            if operation.is_none() && self.type_of(number).is(types::FIXNUM) {
                self.require_between(number, -EXACT_IN_FLOAT, EXACT_IN_FLOAT);
            }
        }
        let (has_whole_exponent, x, y) = (self.type_of(y).is(types::FIXNUM), self.as_float(x), self.as_float(y));
        match (operation, intrinsic) {
            (Some(operation), _) => self.emit(Op::Binary(operation), Rep::Float, &[x, y]),
            (_, Intrinsic::Power) if self.node(y).op == Op::Constant(2f64.to_bits()) => {
                self.emit(Op::Binary(Arithmetic::Multiply), Rep::Float, &[x, x])
            }
            (_, Intrinsic::Power) => {
                // A negative base may give a Complex.
                if !has_whole_exponent {
                    let zero = self.float(0.0);
                    self.require_order(Relation::LessOrEqual, zero, x);
                }
                self.call_math(function!(power), &[x, y])
            }
            (_, Intrinsic::Compare) => {
                // NaN gives nil.
                [x, y].into_iter().for_each(|number| self.require_order(Relation::Equal, number, number));
                self.sign_of_order(x, y)
            }
            _ => self.ordering(intrinsic, x, y),
        }
    }

    fn call_math(&mut self, function: Function, arguments: &[Id]) -> Id {
        self.call_quietly(Target::Math(function), Regions::empty(), arguments)
    }

    fn math(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let function = match intrinsic {
            Intrinsic::Sin => function!(sin),
            Intrinsic::Cos => function!(cos),
            Intrinsic::Exp => function!(exp),
            _ => {
                let zero = self.float(0.0);
                self.require_order(Relation::LessOrEqual, zero, x);
                // The root of -0.0 is 0.0.
                let x = self.emit(Op::FloatFunction(FloatFunction::Abs), Rep::Float, &[x]);
                return self.emit(Op::FloatFunction(FloatFunction::Sqrt), Rep::Float, &[x]);
            }
        };
        self.call_math(function, &[x])
    }

    fn float_function(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let (x, zero) = (self.unboxed(x), self.float(0.0));
        let apply = |this: &mut Self, function| this.emit(Op::FloatFunction(function), Rep::Float, &[x]);
        let whole = match intrinsic {
            Intrinsic::Negate => return apply(self, FloatFunction::Negate),
            Intrinsic::Abs => return apply(self, FloatFunction::Abs),
            Intrinsic::IsZero => return self.compare(Relation::Equal, x, zero),
            Intrinsic::IsPositive => return self.compare(Relation::Less, zero, x),
            Intrinsic::IsNegative => return self.compare(Relation::Less, x, zero),
            Intrinsic::IsNan => {
                let is_number = self.compare(Relation::Equal, x, x);
                return self.not(is_number);
            }
            Intrinsic::ToFloat => return x,
            Intrinsic::Floor => apply(self, FloatFunction::Floor),
            Intrinsic::Ceil => apply(self, FloatFunction::Ceil),
            _ => x,
        };
        let (size, limit) = (apply(self, FloatFunction::Abs), self.float(Value::MAX_FIXNUM as f64));
        self.require_order(Relation::Less, size, limit);
        let word = self.emit(Op::FloatToWord, Rep::Word, &[whole]);
        self.tag(word)
    }
}

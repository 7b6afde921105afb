//! Integer, Float and Math. An Integer's range says which checks for overflow and sign it needs.

use lazuli_interp::builtin::Intrinsic;
use lazuli_interp::call::site::argument::{FIXNUM, FLOAT, OTHER};
use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Core, Value, sym};

use super::{Operands, Specialization, with};
use crate::build::Builder;
use crate::build::types::{self, Type};
use crate::ir::{Arithmetic, FloatFunction, Id, Op, Relation, Rep};
use crate::runtime::{Function, function};
use crate::unit::Reason;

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
            (Sqrt | Sin | Cos | Exp, &[y]) if self.assume_builtin(self.cx.core(Core::Integer), sym::TO_F) => {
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
                with(numbers, move |it| it.multiply(x, x))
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
        self.assume_builtin(self.cx.core(Core::NilClass), sym::EQUAL)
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

    fn as_float(&mut self, number: Id) -> Id {
        if !self.type_of(number).is(types::FIXNUM) {
            return self.unboxed(number);
        }
        let word = self.untag(number);
        self.bits_of(word)
            .map_or_else(|| None, |known| Some(self.float(known as f64)))
            .unwrap_or_else(|| self.pure(Op::WordToFloat, Rep::Float, &[word]))
    }

    fn ordering(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        match intrinsic {
            Intrinsic::Less => self.compare(Relation::Less, x, y),
            Intrinsic::LessOrEqual => self.compare(Relation::LessOrEqual, x, y),
            Intrinsic::Greater => self.compare(Relation::Less, y, x),
            Intrinsic::GreaterOrEqual => self.compare(Relation::LessOrEqual, y, x),
            _ => self.compare(Relation::Equal, x, y),
        }
    }

    /// `<=>`.
    fn sign_of_order(&mut self, x: Id, y: Id) -> Id {
        let [is_less, is_greater] = [(x, y), (y, x)].map(|(low, high)| self.compare(Relation::Less, low, high));
        let [before, same, after] = [-1, 0, 1].map(|number| self.fixnum(number));
        let otherwise = self.emit(Op::Select, Rep::Tagged, &[is_greater, after, same]);
        let order = self.emit(Op::Select, Rep::Tagged, &[is_less, before, otherwise]);
        self.typed(order, Type::range(-1, 1))
    }

    fn require_order(&mut self, relation: Relation, low: Id, high: Id) {
        let test = self.compare(relation, low, high);
        self.check(test, Reason::Operand);
    }

    fn require_between(&mut self, number: Id, least: i64, most: i64) {
        let (least, most) = (self.fixnum(least), self.fixnum(most));
        self.require_order(Relation::LessOrEqual, least, number);
        self.require_order(Relation::LessOrEqual, number, most);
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
            (Some(operation), _) => self.new_float(Op::Binary(operation), &[x, y]),
            (_, Intrinsic::Power) if self.node(y).op == Op::Constant(2f64.to_bits()) => {
                self.new_float(Op::Binary(Arithmetic::Multiply), &[x, x])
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
        let target = self.function_address(function.address, |_| function.name.into());
        self.emit(Op::Call, Rep::Float, &[&[target], arguments].concat())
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
                let x = self.pure(Op::FloatFunction(FloatFunction::Abs), Rep::Float, &[x]);
                return self.pure(Op::FloatFunction(FloatFunction::Sqrt), Rep::Float, &[x]);
            }
        };
        self.call_math(function, &[x])
    }

    fn float_function(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let (x, zero) = (self.unboxed(x), self.float(0.0));
        let apply = |this: &mut Self, function| this.new_float(Op::FloatFunction(function), &[x]);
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
        let word = self.pure(Op::FloatToWord, Rep::Word, &[whole]);
        self.tag(word, Type::of_kinds(types::FIXNUM))
    }

    fn integer_function(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let (zero, one) = (self.fixnum(0), self.fixnum(1));
        match intrinsic {
            Intrinsic::Succ => self.integer_operator(Intrinsic::Add, x, one),
            Intrinsic::Pred => self.integer_operator(Intrinsic::Subtract, x, one),
            Intrinsic::Negate => self.integer_operator(Intrinsic::Subtract, zero, x),
            Intrinsic::Abs => {
                let (is_negative, negated) =
                    (self.compare(Relation::Less, x, zero), self.integer_operator(Intrinsic::Subtract, zero, x));
                let size = self.emit(Op::Select, Rep::Tagged, &[is_negative, negated, x]);
                self.typed(size, Type::range(0, self.type_of(x).most.max(self.type_of(negated).most)))
            }
            Intrinsic::BitNot => {
                let all = self.fixnum(-1);
                self.integer_operator(Intrinsic::Subtract, all, x)
            }
            Intrinsic::IsZero => self.compare(Relation::Equal, x, zero),
            Intrinsic::IsPositive => self.compare(Relation::Less, zero, x),
            Intrinsic::IsNegative => self.compare(Relation::Less, x, zero),
            Intrinsic::IsEven => self.lacks_bits(x, 2),
            Intrinsic::IsOdd => {
                let is_even = self.lacks_bits(x, 2);
                self.not(is_even)
            }
            Intrinsic::ToFloat => self.as_float(x),
            _ => x,
        }
    }

    /// An operation on words whose result is an Integer between two bounds, checked if those allow an overflow.
    fn bounded(&mut self, operation: Arithmetic, rep: Rep, [x, y]: [Id; 2], least: i128, most: i128) -> Id {
        if least >= Value::MIN_FIXNUM.into() && most <= Value::MAX_FIXNUM.into() {
            return self.binary(operation, rep, x, y);
        }
        let result = self.pure(Op::Checked(operation), rep, &[x, y]);
        let overflowed = self.pure(Op::Overflowed, Rep::Bool, &[result]);
        let fits = self.not(overflowed);
        self.check(fits, Reason::Overflow);
        result
    }

    fn within(&mut self, fixnum: Id, least: impl Into<i128>, most: impl Into<i128>) -> Id {
        self.narrow(fixnum, Type::range(least, most));
        self.type_of(fixnum).only_value().map_or(fixnum, |only| self.constant(only))
    }

    fn bounds(&self, fixnum: Id) -> (i128, i128) {
        (self.type_of(fixnum).least.into(), self.type_of(fixnum).most.into())
    }

    pub(super) fn integer_operator(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        let ((a, b), (c, d)) = (self.bounds(x), self.bounds(y));
        let (operation, least, most) = match intrinsic {
            Intrinsic::Add if a == b && c != d => return self.integer_operator(intrinsic, y, x),
            Intrinsic::Add => (Arithmetic::Add, a + c, b + d),
            Intrinsic::Subtract => (Arithmetic::Subtract, a - d, b - c),
            Intrinsic::Multiply => return self.multiply(x, y),
            Intrinsic::Divide | Intrinsic::Modulo => return self.divide(x, y, intrinsic == Intrinsic::Modulo),
            Intrinsic::BitAnd | Intrinsic::BitOr | Intrinsic::BitXor => return self.bitwise(intrinsic, x, y),
            Intrinsic::ShiftLeft => return self.shift_left(x, y),
            Intrinsic::ShiftRight => return self.shift_right(x, y),
            Intrinsic::BitAt => {
                let (shifted, one) = (self.shift_right(x, y), self.fixnum(1));
                return self.bitwise(Intrinsic::BitAnd, shifted, one);
            }
            Intrinsic::Compare => return self.sign_of_order(x, y),
            _ => return self.ordering(intrinsic, x, y),
        };
        let doubled = self.with_word(Arithmetic::Subtract, y, 1);
        let result = self.bounded(operation, Rep::Tagged, [x, doubled], least, most);
        self.within(result, least, most)
    }

    fn multiply(&mut self, x: Id, y: Id) -> Id {
        let ((a, b), (c, d)) = (self.bounds(x), self.bounds(y));
        let (x, y) = if a == b { (y, x) } else { (x, y) };
        let corners = [a * c, a * d, b * c, b * d];
        let (least, most) =
            corners.into_iter().fold((i128::MAX, i128::MIN), |(least, most), it| (least.min(it), most.max(it)));
        let factors = [self.with_word(Arithmetic::Subtract, x, 1), self.untag(y)];
        let (doubled, one) = (self.bounded(Arithmetic::Multiply, Rep::Word, factors, least, most), self.word(1));
        let result = self.binary(Arithmetic::Add, Rep::Tagged, doubled, one);
        self.within(result, least, most)
    }

    /// Rounds toward minus infinity. Only a positive divisor takes the fast path.
    fn divide(&mut self, x: Id, y: Id, wants_rest: bool) -> Id {
        self.require_between(y, 1, Value::MAX_FIXNUM);

        let ((a, b), (c, d)) = (self.bounds(x), self.bounds(y));
        // Where the check always fails, the divisor's range has not been narrowed.
        let c = c.max(1);
        if c == d && (c as u64).is_power_of_two() {
            let (mask, count) = (self.fixnum(c as i64 - 1), self.fixnum(c.trailing_zeros().into()));
            return if wants_rest { self.bitwise(Intrinsic::BitAnd, x, mask) } else { self.shift_right(x, count) };
        }
        // For a negative x, x / y is ~(~x / y).
        let (dividend, divisor) = (self.untag(x), self.untag(y));
        let sign = if a < 0 { self.with_word(Arithmetic::ShiftRight, dividend, 63) } else { self.word(0) };
        let positive = self.binary(Arithmetic::Xor, Rep::Word, dividend, sign);
        let quotient = self.binary(Arithmetic::Divide, Rep::Word, positive, divisor);
        let quotient = self.binary(Arithmetic::Xor, Rep::Word, quotient, sign);
        if !wants_rest {
            return self.tag(quotient, Type::range(a.min(0).div_euclid(c), b.max(0) / c));
        }
        let taken = self.binary(Arithmetic::Multiply, Rep::Word, quotient, divisor);
        let rest = self.binary(Arithmetic::Subtract, Rep::Word, dividend, taken);
        self.tag(rest, Type::range(0, d - 1))
    }

    fn bitwise(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        let ((a, b), (c, d)) = (self.bounds(x), self.bounds(y));
        let operation = match intrinsic {
            Intrinsic::BitAnd => Arithmetic::And,
            Intrinsic::BitOr => Arithmetic::Or,
            _ => Arithmetic::Xor,
        };
        let all_ones = (b.max(d).max(0) as u128 + 1).next_power_of_two() as i128 - 1;
        let range = match (operation, a >= 0, c >= 0) {
            (Arithmetic::And, true, true) => Type::range(0, b.min(d)),
            (Arithmetic::And, true, false) => Type::range(0, b),
            (Arithmetic::And, false, true) => Type::range(0, d),
            (_, true, true) => Type::range(0, all_ones),
            _ => Type::of_kinds(types::FIXNUM),
        };
        if let Some((x, y)) = self.word_behind(x).zip(self.word_behind(y)) {
            let word = self.binary(operation, Rep::Word, x, y);
            return self.tag(word, range);
        }
        let y = if operation == Arithmetic::Xor { self.with_word(Arithmetic::Subtract, y, 1) } else { y };
        let result = self.binary(operation, Rep::Tagged, x, y);
        self.within(result, range.least, range.most)
    }

    fn shift_left(&mut self, x: Id, count: Id) -> Id {
        self.require_between(count, 0, 62);
        let ((a, b), (_, most_count), count) = (self.bounds(x), self.bounds(count), self.untag(count));
        let (least, most) = (a.min(0) << most_count.clamp(0, 62), b.max(0) << most_count.clamp(0, 62));
        let (doubled, one) = (self.with_word(Arithmetic::Subtract, x, 1), self.word(1));
        let shifted = self.binary(Arithmetic::ShiftLeft, Rep::Word, doubled, count);
        if least < Value::MIN_FIXNUM.into() || most > Value::MAX_FIXNUM.into() {
            let back = self.binary(Arithmetic::ShiftRight, Rep::Word, shifted, count);
            self.require_order(Relation::Equal, back, doubled);
        }
        let result = self.binary(Arithmetic::Add, Rep::Tagged, shifted, one);
        self.within(result, least, most)
    }

    fn shift_right(&mut self, x: Id, count: Id) -> Id {
        self.require_between(count, 0, Value::MAX_FIXNUM);
        let ((a, b), (least_count, most_count), count) = (self.bounds(x), self.bounds(count), self.untag(count));
        let (widest, one) = (self.word(63), self.word(1));
        let count = if most_count > 63 { self.binary(Arithmetic::Min, Rep::Word, count, widest) } else { count };
        let shifted = self.binary(Arithmetic::ShiftRight, Rep::Word, x, count);
        let result = self.binary(Arithmetic::Or, Rep::Tagged, shifted, one);
        self.within(result, a.min(0) >> least_count.clamp(0, 63), b.max(0) >> least_count.clamp(0, 63))
    }
}

//! Integer. Every check for overflow and sign is made here; range analysis drops those that are not needed.

use lazuli_interp::abi::{Intrinsic, Value};

use crate::frontend::Builder;
use crate::hir::frame_state::Reason;
use crate::hir::{Arithmetic, Id, IntegerOp, Op, Relation, Rep};

impl Builder<'_> {
    pub(super) fn integer_function(&mut self, intrinsic: Intrinsic, x: Id) -> Id {
        let (zero, one) = (self.fixnum(0), self.fixnum(1));
        match intrinsic {
            Intrinsic::Succ => self.integer(IntegerOp::Add, x, one),
            Intrinsic::Pred => self.integer(IntegerOp::Subtract, x, one),
            Intrinsic::Negate => self.integer(IntegerOp::Subtract, zero, x),
            Intrinsic::Abs => {
                self.require_between(x, -Value::MAX_FIXNUM, Value::MAX_FIXNUM);
                self.emit_integer(Op::Abs, &[x])
            }
            Intrinsic::BitNot => {
                let all = self.fixnum(-1);
                self.integer(IntegerOp::Xor, x, all)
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

    pub(super) fn integer_operator(&mut self, intrinsic: Intrinsic, x: Id, y: Id) -> Id {
        match intrinsic {
            Intrinsic::Add => self.commutative(IntegerOp::Add, x, y),
            Intrinsic::Subtract => self.integer(IntegerOp::Subtract, x, y),
            Intrinsic::Multiply => self.commutative(IntegerOp::Multiply, x, y),
            Intrinsic::Divide | Intrinsic::Modulo => self.divide(x, y, intrinsic == Intrinsic::Modulo),
            Intrinsic::BitAnd => self.bitwise(IntegerOp::And, Arithmetic::And, x, y),
            Intrinsic::BitOr => self.bitwise(IntegerOp::Or, Arithmetic::Or, x, y),
            Intrinsic::BitXor => self.bitwise(IntegerOp::Xor, Arithmetic::Xor, x, y),
            Intrinsic::ShiftLeft => {
                self.require_between(y, 0, 62);
                let count = self.untag(y);
                self.integer(IntegerOp::ShiftLeft, x, count)
            }
            Intrinsic::ShiftRight => self.shift_right(x, y),
            Intrinsic::BitAt => {
                let (shifted, one) = (self.shift_right(x, y), self.fixnum(1));
                self.integer(IntegerOp::And, shifted, one)
            }
            Intrinsic::Compare => self.sign_of_order(x, y),
            _ => self.ordering(intrinsic, x, y),
        }
    }

    /// Lowering folds a constant on the right.
    fn commutative(&mut self, operation: IntegerOp, x: Id, y: Id) -> Id {
        if self.integer_in(x).is_some() { self.integer(operation, y, x) } else { self.integer(operation, x, y) }
    }

    fn integer(&mut self, operation: IntegerOp, x: Id, y: Id) -> Id {
        let right = if self.node(y).rep == Rep::Word { self.bits_of(y) } else { self.integer_in(y) };
        let exact = self.integer_in(x).zip(right).map(|(x, y)| operation.apply(x, y));
        if let Some(folded) = exact.and_then(|number| Value::try_fixnum(number.try_into().ok()?)) {
            return self.constant(folded);
        }
        let mut exit = None;
        if operation.may_overflow() && self.misses.is_some() {
            let overflows = self.emit(Op::Overflows(operation), Rep::Bool, &[x, y]);
            let fits = self.not(overflows);
            self.check(fits, Reason::Overflow);
        } else if operation.may_overflow() && self.is_alive() {
            exit = Some(self.exit_here(Reason::Overflow));
        }
        let result = self.emit_integer(Op::Integer(operation), &[x, y]);
        self.graph[result].exit = exit;
        result
    }

    /// Rounds toward minus infinity. Only a positive divisor takes the fast path.
    fn divide(&mut self, x: Id, y: Id, wants_rest: bool) -> Id {
        self.require_between(y, 1, Value::MAX_FIXNUM);
        if let Some(divisor) = self.integer_in(y).filter(|&it| it > 0 && (it as u64).is_power_of_two()) {
            let (mask, count) = (self.fixnum(divisor - 1), self.word(divisor.trailing_zeros()));
            return if wants_rest {
                self.integer(IntegerOp::And, x, mask)
            } else {
                self.integer(IntegerOp::ShiftRight, x, count)
            };
        }
        let (dividend, divisor) = (self.untag(x), self.untag(y));
        let quotient = self.binary(Arithmetic::FloorDivide, dividend, divisor);
        let result =
            if wants_rest { self.emit(Op::Remainder, Rep::Word, &[dividend, divisor, quotient]) } else { quotient };
        self.tag(result)
    }

    fn bitwise(&mut self, operation: IntegerOp, on_words: Arithmetic, x: Id, y: Id) -> Id {
        match self.word_behind(x).zip(self.word_behind(y)) {
            Some((x, y)) => {
                let word = self.binary(on_words, x, y);
                self.tag(word)
            }
            None => self.commutative(operation, x, y),
        }
    }

    fn shift_right(&mut self, x: Id, count: Id) -> Id {
        self.require_between(count, 0, Value::MAX_FIXNUM);
        let count = self.untag(count);
        let count = self.with_word(Arithmetic::Min, count, 63);
        self.integer(IntegerOp::ShiftRight, x, count)
    }
}

//! Arithmetic on tagged Integers and on words. The tagged form of `n` is `2n + 1`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::Lowering;
use crate::hir::{Arithmetic, Function, Id, IntegerOp, Op, Relation, Rep, types};
use crate::runtime::function;

fn exact_function(operation: IntegerOp) -> Function {
    Function { address: crate::runtime::exact_helper(operation) as usize, name: "exact_integer" }
}

impl Lowering<'_, '_> {
    fn constant_of(&self, id: Id) -> Option<i64> {
        if let Op::Constant(bits) = self.graph[id].op { Some(bits as i64) } else { None }
    }

    /// Twice the Integer.
    fn without_tag(&mut self, id: Id) -> clif::Value {
        match self.constant_of(id) {
            Some(bits) => self.word((bits - 1) as u64),
            None => {
                let tagged = self.value(id);
                self.out.ins().iadd_imm_s(tagged, -1)
            }
        }
    }

    pub(super) fn untag(&mut self, id: Id) -> clif::Value {
        match (self.constant_of(id), self.graph[id].op) {
            (Some(bits), _) => self.word((bits >> 1) as u64),
            (_, Op::Tag) => self.value(self.graph[id].arguments[0]),
            _ => {
                let tagged = self.value(id);
                self.out.ins().sshr_imm_u(tagged, 1)
            }
        }
    }

    pub(super) fn tag(&mut self, word: clif::Value) -> clif::Value {
        let doubled = self.out.ins().iadd(word, word);
        self.out.ins().iadd_imm_s(doubled, 1)
    }

    /// The result, and if that is asked for, whether it has overflowed.
    pub(super) fn integer(
        &mut self,
        operation: IntegerOp,
        [x, y]: [Id; 2],
        is_checked: bool,
    ) -> (clif::Value, Option<clif::Value>) {
        match operation {
            IntegerOp::Multiply => {
                let (doubled, factor) = (self.without_tag(x), self.untag(y));
                let (product, overflow) = self.checked(operation, doubled, factor, is_checked);
                (self.out.ins().iadd_imm_s(product, 1), overflow)
            }
            // A comparison joins with its branch, which Cranelift's flag of overflow does not.
            IntegerOp::Add | IntegerOp::Subtract
                if is_checked && let Some(bits @ -0x4000_0000..0x4000_0000) = self.constant_of(y) =>
            {
                let (x, step) = (self.value(x), if operation == IntegerOp::Add { bits - 1 } else { 1 - bits });
                let sum = self.out.ins().iadd_imm_s(x, step);
                let wrong_way = if step < 0 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan };
                (sum, Some(self.out.ins().icmp(wrong_way, sum, x)))
            }
            IntegerOp::Add | IntegerOp::Subtract | IntegerOp::Xor => {
                let (x, doubled) = (self.value(x), self.without_tag(y));
                self.checked(operation, x, doubled, is_checked)
            }
            IntegerOp::And | IntegerOp::Or => {
                let (x, y) = (self.value(x), self.value(y));
                self.checked(operation, x, y, false)
            }
            IntegerOp::ShiftLeft => {
                let (doubled, count) = (self.without_tag(x), self.value(y));
                let shifted = self.out.ins().ishl(doubled, count);
                let overflow = is_checked.then(|| {
                    let back = self.out.ins().sshr(shifted, count);
                    self.out.ins().icmp(IntCC::NotEqual, back, doubled)
                });
                (self.out.ins().iadd_imm_s(shifted, 1), overflow)
            }
            IntegerOp::ShiftRight => {
                let (x, count) = (self.value(x), self.value(y));
                let shifted = self.out.ins().sshr(x, count);
                (self.out.ins().bor_imm_u(shifted, 1), None)
            }
        }
    }

    fn checked(
        &mut self,
        operation: IntegerOp,
        x: clif::Value,
        y: clif::Value,
        is_checked: bool,
    ) -> (clif::Value, Option<clif::Value>) {
        let ins = self.out.ins();
        let (result, overflow) = match (operation, is_checked) {
            (IntegerOp::Add, true) => ins.sadd_overflow(x, y),
            (IntegerOp::Subtract, true) => ins.ssub_overflow(x, y),
            (IntegerOp::Multiply, true) => ins.smul_overflow(x, y),
            (IntegerOp::Add, _) => return (ins.iadd(x, y), None),
            (IntegerOp::Subtract, _) => return (ins.isub(x, y), None),
            (IntegerOp::Multiply, _) => return (ins.imul(x, y), None),
            (IntegerOp::And, _) => return (ins.band(x, y), None),
            (IntegerOp::Or, _) => return (ins.bor(x, y), None),
            _ => return (ins.bxor(x, y), None),
        };
        (result, Some(overflow))
    }

    pub(super) fn exact_integer(&mut self, operation: IntegerOp, operands: [Id; 2]) -> clif::Value {
        let [x, y] = operands.map(|id| self.value(id));
        let call = |this: &mut Self| this.call_helper(exact_function(operation), &[x, y]);
        if operation == IntegerOp::ShiftLeft {
            return call(self);
        }
        // The result means nothing unless both are fixnums.
        let (result, overflow) = self.integer(operation, operands, operation.may_overflow());
        let tags = self.out.ins().band(x, y);
        let mut fits = self.test_type(Op::IsKind(types::FIXNUM), tags);
        if let Some(overflow) = overflow {
            let is_exact = self.out.ins().bxor_imm_u(overflow, 1);
            fits = self.out.ins().band(fits, is_exact);
        }
        self.unless(fits, result, call)
    }

    pub(super) fn box_unsigned(&mut self, word: clif::Value) -> clif::Value {
        let (high, tagged) = (self.out.ins().ushr_imm_u(word, 62), self.tag(word));
        let fits = self.out.ins().icmp_imm_u(IntCC::Equal, high, 0);
        self.unless(fits, tagged, |this| this.call_helper(function!(box_unsigned), &[word]))
    }

    pub(super) fn abs(&mut self, tagged: clif::Value) -> clif::Value {
        let two = self.word(2);
        let negated = self.out.ins().isub(two, tagged);
        self.out.ins().smax(tagged, negated)
    }

    pub(super) fn binary(&mut self, operation: Arithmetic, rep: Rep, [left, right]: [Id; 2]) -> clif::Value {
        let (x, y) = (self.value(left), self.value(right));
        let ins = self.out.ins();
        match (operation, rep) {
            (Arithmetic::Add, Rep::Float) => ins.fadd(x, y),
            (Arithmetic::Subtract, Rep::Float) => ins.fsub(x, y),
            (Arithmetic::Multiply, Rep::Float) => ins.fmul(x, y),
            (Arithmetic::Divide, Rep::Float) => ins.fdiv(x, y),
            (Arithmetic::Add, _) => ins.iadd(x, y),
            (Arithmetic::Subtract, _) => ins.isub(x, y),
            (Arithmetic::Multiply, _) => ins.imul(x, y),
            (Arithmetic::And, _) => ins.band(x, y),
            (Arithmetic::Or, _) => ins.bor(x, y),
            (Arithmetic::Xor, _) => ins.bxor(x, y),
            (Arithmetic::Min, _) => ins.smin(x, y),
            (Arithmetic::ShiftLeft, _) => ins.ishl(x, y),
            (Arithmetic::ShiftRight, _) => ins.ushr(x, y),
            (Arithmetic::MultiplyHigh, _) => ins.umulhi(x, y),
            (Arithmetic::UnsignedDivide, _) => ins.udiv(x, y),
            (Arithmetic::UnsignedRemainder, _) => ins.urem(x, y),
            (Arithmetic::Divide, _) => self.divide(x, y, right),
            // For a negative x, x / y is ~(~x / y).
            (Arithmetic::FloorDivide, _) => {
                let sign = ins.sshr_imm_u(x, 63);
                let natural = self.out.ins().bxor(x, sign);
                let quotient = self.divide(natural, y, right);
                self.out.ins().bxor(quotient, sign)
            }
        }
    }

    /// By a constant, it multiplies by the reciprocal, rounded up. That is exact for a dividend of 63 bits.
    fn divide(&mut self, dividend: clif::Value, divisor: clif::Value, node: Id) -> clif::Value {
        let Some(constant @ 2..0x4000_0000_0000_0000) = self.constant_of(node) else {
            return self.out.ins().udiv(dividend, divisor);
        };
        let shift = (constant - 1).ilog2();
        let reciprocal = self.word((1u128 << (64 + shift)).div_ceil(constant as u128));
        let high = self.out.ins().umulhi(dividend, reciprocal);
        self.out.ins().ushr_imm_u(high, i64::from(shift))
    }

    pub(super) fn compare(&mut self, relation: Relation, rep: Rep, x: clif::Value, y: clif::Value) -> clif::Value {
        let (words, floats) = match relation {
            Relation::Equal => (IntCC::Equal, FloatCC::Equal),
            Relation::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Relation::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Relation::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
        };
        if rep == Rep::Float { self.out.ins().fcmp(floats, x, y) } else { self.out.ins().icmp(words, x, y) }
    }
}

//! What each node becomes.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::{Lowering, TRUSTED, type_of};
use crate::ir::{Arithmetic, FloatFunction, Id, Node, Op, Relation, Rep, Width};
use crate::runtime;

/// A short loop leaves an empty tank to the next call, which replaces the whole body without an exit.
const ROUNDS_OF_GRACE: i64 = 4096;

impl Lowering<'_, '_> {
    pub(super) fn node(&mut self, id: Id) -> Option<clif::Value> {
        let node = &self.graph[id];
        let inputs: smallvec::SmallVec<[_; 8]> = node.arguments.iter().map(|&argument| self.value(argument)).collect();
        let exit = node.exit.map(|exit| self.exit_block(exit));
        let ins = self.out.ins();
        Some(match (node.op, &inputs[..]) {
            (Op::Binary(Arithmetic::Divide), &[x, _])
                if let Node { op: Op::Constant(divisor @ 2..0x4000_0000_0000_0000), rep: Rep::Word, .. } =
                    self.graph[node.arguments[1]] =>
            {
                self.divide_by_constant(x, divisor)
            }
            (Op::Binary(operation), &[x, y]) => self.binary(operation, node.rep, x, y),
            (Op::Checked(operation), &[x, y]) => {
                let (result, overflow) = match operation {
                    Arithmetic::Add => ins.sadd_overflow(x, y),
                    Arithmetic::Subtract => ins.ssub_overflow(x, y),
                    _ => ins.smul_overflow(x, y),
                };
                self.overflows.insert(id, overflow);
                result
            }
            (Op::Overflowed, _) => self.overflows[&node.arguments[0]],
            (Op::Compare(relation), &[x, y]) => self.compare(relation, self.graph[node.arguments[0]].rep, x, y),
            (Op::Not, &[x]) => ins.bxor_imm_u(x, 1),
            (Op::Select, &[test, yes, no]) => ins.select(test, yes, no),
            (Op::IsCell, &[x]) => self.is_cell(x),
            (Op::IsFloat, &[x]) => self.is_float(x),
            (Op::FloatFunction(function), &[x]) => match function {
                FloatFunction::Negate => ins.fneg(x),
                FloatFunction::Abs => ins.fabs(x),
                FloatFunction::Sqrt => ins.sqrt(x),
                FloatFunction::Floor => ins.floor(x),
                FloatFunction::Ceil => ins.ceil(x),
            },
            (Op::WordToFloat, &[x]) => ins.fcvt_from_sint(F64, x),
            (Op::FloatToWord, &[x]) => ins.fcvt_to_sint_sat(I64, x),
            (Op::CopyFloat, &[x]) => x,
            (Op::IdentifyFloat, &[x]) => self.identify_float(x),
            (Op::BoxFloat, &[x]) => self.box_float(x),
            (Op::UnboxFloat, &[x]) => self.unbox_float(x, exit),
            (Op::Load(Width::Byte, offset), &[base]) => ins.uload8(I64, TRUSTED, base, offset),
            (Op::Load(Width::Half, offset), &[base]) => ins.uload32(TRUSTED, base, offset),
            (Op::Load(Width::Word, offset), &[base]) => ins.load(I64, TRUSTED, base, offset),
            (Op::Allocate(class), &[header]) => self.allocate(class.into(), header),
            (Op::Call, [target, arguments @ ..]) => self.call(*target, arguments, type_of(node.rep)),
            _ => {
                self.effect(id, &inputs, exit);
                return None;
            }
        })
    }

    fn effect(&mut self, id: Id, inputs: &[clif::Value], exit: Option<clif::Block>) {
        let node = &self.graph[id];
        match (node.op, inputs, exit) {
            (Op::Store(Width::Byte, offset), &[base, value], _) => {
                _ = self.out.ins().istore8(TRUSTED, value, base, offset)
            }
            (Op::Store(Width::Half, offset), &[base, value], _) => {
                _ = self.out.ins().istore32(TRUSTED, value, base, offset)
            }
            (Op::Store(Width::Word, offset), &[base, value], _) => {
                _ = self.out.ins().store(TRUSTED, value, base, offset)
            }
            (Op::Prepare(reservation), ..) => {
                let reservation = self.graph.reservations[reservation as usize];
                let start = self.out.ins().stack_addr(I64, self.area, reservation.offset.unwrap_or_default() as i32);
                let second = match reservation.purpose {
                    crate::ir::Purpose::Frame => start,
                    crate::ir::Purpose::Block => self.word(0),
                    crate::ir::Purpose::Specials => self.word(lazuli_interp::Value::NIL.bits() as i64),
                };
                self.out.ins().store(TRUSTED, second, start, 8);
            }
            (Op::Barrier, &[owner, value], _) => self.barrier(owner, value),
            (Op::Guard | Op::Confirm, _, Some(exit)) => {
                if let Some(countdown) = self.graph.addresses.guards_until_exit.filter(|_| node.op == Op::Guard) {
                    let left = self.add_at(countdown, -1);
                    self.require(left, true, exit);
                }
                let next = self.new_block(false);
                self.branch(node.arguments[0], next, exit);
                self.out.switch_to_block(next);
            }
            (Op::Poll(price), _, Some(exit)) => {
                let (attends, next) = (self.new_block(true), self.new_block(false));
                let overdraft = if self.graph.is_entry_point { ROUNDS_OF_GRACE * i64::from(price) } else { 0 };
                self.spend_fuel(price.into(), overdraft, attends);
                let test = self.needs_attention();
                self.out.ins().brif(test, attends, &[], next, &[]);
                self.out.switch_to_block(attends);
                let unit = self.word(self.graph.addresses.unit);
                let must_exit = self.call_keeping_registers(runtime::poll as _, unit, unit);
                self.out.ins().brif(must_exit, exit, &[], next, &[]);
                self.out.switch_to_block(next);
            }
            (Op::Count(address), ..) => _ = self.add_at(address, 1),
            (op, ..) => unreachable!("{op:?} has the wrong inputs"),
        }
    }

    /// Quick code goes to `empty` once it owes more than `overdraft`.
    pub(super) fn spend_fuel(&mut self, price: i64, overdraft: i64, empty: clif::Block) {
        if let Some(fuel) = self.graph.addresses.fuel {
            let left = self.add_at(fuel, -price);
            let is_empty = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, left, -overdraft);
            self.require(is_empty, false, empty);
        }
    }

    fn add_at(&mut self, address: usize, amount: i64) -> clif::Value {
        let address = self.word(address);
        let count = self.out.ins().load(I64, TRUSTED, address, 0);
        let count = self.out.ins().iadd_imm_s(count, amount);
        self.out.ins().store(TRUSTED, count, address, 0);
        count
    }

    fn binary(&mut self, operation: Arithmetic, rep: Rep, x: clif::Value, y: clif::Value) -> clif::Value {
        let ins = self.out.ins();
        match (operation, rep) {
            (Arithmetic::Add, Rep::Float) => ins.fadd(x, y),
            (Arithmetic::Subtract, Rep::Float) => ins.fsub(x, y),
            (Arithmetic::Multiply, Rep::Float) => ins.fmul(x, y),
            (Arithmetic::Divide, Rep::Float) => ins.fdiv(x, y),
            (Arithmetic::Add, _) => ins.iadd(x, y),
            (Arithmetic::Subtract, _) => ins.isub(x, y),
            (Arithmetic::Multiply, _) => ins.imul(x, y),
            (Arithmetic::Divide, _) => ins.udiv(x, y),
            (Arithmetic::And, _) => ins.band(x, y),
            (Arithmetic::Or, _) => ins.bor(x, y),
            (Arithmetic::Xor, _) => ins.bxor(x, y),
            (Arithmetic::ShiftLeft, _) => ins.ishl(x, y),
            (Arithmetic::ShiftRight, _) => ins.sshr(x, y),
            (Arithmetic::Min, _) => ins.smin(x, y),
        }
    }

    /// Multiplies by the reciprocal, rounded up. That is exact for a dividend of 63 bits.
    fn divide_by_constant(&mut self, dividend: clif::Value, divisor: u64) -> clif::Value {
        let shift = (divisor - 1).ilog2();
        let reciprocal = self.word((1u128 << (64 + shift)).div_ceil(divisor.into()));
        let high = self.out.ins().umulhi(dividend, reciprocal);
        self.out.ins().ushr_imm_u(high, i64::from(shift))
    }

    fn compare(&mut self, relation: Relation, rep: Rep, x: clif::Value, y: clif::Value) -> clif::Value {
        let (words, floats) = match relation {
            Relation::Equal => (IntCC::Equal, FloatCC::Equal),
            Relation::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Relation::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Relation::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
        };
        if rep == Rep::Float { self.out.ins().fcmp(floats, x, y) } else { self.out.ins().icmp(words, x, y) }
    }
}

//! What each node becomes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use lazuli_interp::abi::{Value, object};

use super::{Lowering, TRUSTED};
use crate::hir::{Field, FloatFunction, Id, Op, Purpose, Width};
use crate::runtime::entries;

/// A short loop leaves an empty tank to the next call, which replaces the whole body without an exit.
const ROUNDS_OF_GRACE: i64 = 4096;

impl Lowering<'_, '_> {
    pub(super) fn node(&mut self, id: Id) -> Option<clif::Value> {
        let node = &self.graph[id];
        let exit = node.exit.map(|exit| self.exit_block(exit));
        // These fold their constants.
        match (node.op, &node.arguments[..]) {
            (Op::Integer(operation), &[x, y]) => {
                let (result, overflow) = self.integer(operation, [x, y], exit.is_some());
                if let Some((overflow, exit)) = overflow.zip(exit) {
                    self.require(overflow, false, exit);
                }
                return Some(result);
            }
            (Op::Overflows(operation), &[x, y]) => return self.integer(operation, [x, y], true).1,
            (Op::Binary(operation), &[x, y]) => return Some(self.binary(operation, node.rep, [x, y])),
            (Op::ExactInteger(operation), &[x, y]) => return Some(self.exact_integer(operation, [x, y])),
            (Op::Untag, &[x]) => return Some(self.untag(x)),
            _ => {}
        }
        let inputs: smallvec::SmallVec<[_; 8]> = node.arguments.iter().map(|&argument| self.value(argument)).collect();
        let ins = self.out.ins();
        Some(match (node.op, &inputs[..]) {
            (Op::Compare(relation) | Op::CompareIntegers(relation), &[x, y]) => {
                self.compare(relation, self.graph[node.arguments[0]].rep, x, y)
            }
            (Op::Returned, &[result]) => self.has_returned(result),
            (Op::Not, &[x]) => ins.bxor_imm_u(x, 1),
            (Op::Select, &[test, yes, no]) => ins.select(test, yes, no),
            (test, &[value]) if test.tests_type() => self.test_type(test, value),
            (Op::Abs, &[x]) => self.abs(x),
            (Op::BoxUnsigned, &[x]) => self.box_unsigned(x),
            (Op::Tag, &[x]) => self.tag(x),
            (Op::Remainder, &[dividend, divisor, quotient]) => {
                let taken = ins.imul(quotient, divisor);
                self.out.ins().isub(dividend, taken)
            }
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
            (Op::Get(field), place) => self.get(field, place),
            (Op::Allocate { key, state, size_class }, []) => self.allocate(key, state, size_class.into()),
            (Op::Arguments, values) => self.store_arguments(values, 0),
            (Op::Call(call), _) => self.call_node(self.graph.calls[call as usize], &node.arguments, &inputs),
            _ => {
                self.effect(id, &inputs, exit);
                return None;
            }
        })
    }

    fn effect(&mut self, id: Id, inputs: &[clif::Value], exit: Option<clif::Block>) {
        let node = &self.graph[id];
        match (node.op, inputs, exit) {
            (Op::Set(field), [place @ .., value], _) => self.set(field, place, *value),
            (Op::SetShape { from, to }, &[cell], _) => {
                let change = to.bits().wrapping_sub(from.bits()) << object::LAYOUT_SHIFT;
                let change = self.out.ins().iconst(I32, i64::from(change));
                self.add_to_state(cell, change);
            }
            (Op::Prepare(reservation), ..) => {
                let reservation = self.graph.reservations[reservation as usize];
                let start = self.out.ins().stack_addr(I64, self.area, reservation.offset.unwrap_or_default() as i32);
                let second = match reservation.purpose {
                    Purpose::Frame => start,
                    Purpose::Block => self.word(0),
                    Purpose::Specials => self.word(Value::NIL.bits()),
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
            (Op::Poll(price), _, Some(exit)) => self.poll(price.into(), exit),
            (Op::Count(address, amount), ..) => _ = self.add_at(address, amount.into()),
            (Op::Profile(address), ..) => _ = self.add_at(address, 1),
            (op, ..) => unreachable!("{op:?} has the wrong inputs"),
        }
    }

    fn address_of(&mut self, field: Field, place: &[clif::Value]) -> clif::Value {
        match (field, place) {
            (Field::Element, &[start, index]) => {
                let offset = self.out.ins().ishl_imm_u(index, 2);
                self.out.ins().iadd(start, offset)
            }
            (_, &[start, index]) => self.out.ins().iadd(start, index),
            _ => place[0],
        }
    }

    fn get(&mut self, field: Field, place: &[clif::Value]) -> clif::Value {
        let (base, ins) = (self.address_of(field, place), self.out.ins());
        match field.layout() {
            (Width::I8, offset) => ins.uload8(I64, TRUSTED, base, offset),
            (Width::I32, offset) => ins.uload32(TRUSTED, base, offset),
            (Width::I64, offset) => ins.load(I64, TRUSTED, base, offset),
        }
    }

    fn set(&mut self, field: Field, place: &[clif::Value], value: clif::Value) {
        let (base, ins) = (self.address_of(field, place), self.out.ins());
        match field.layout() {
            (Width::I8, offset) => ins.istore8(TRUSTED, value, base, offset),
            (Width::I32, offset) => ins.istore32(TRUSTED, value, base, offset),
            (Width::I64, offset) => ins.store(TRUSTED, value, base, offset),
        };
    }

    fn has_returned(&mut self, result: clif::Value) -> clif::Value {
        let (address, distance) = (
            self.word(self.graph.addresses.validity),
            self.out.ins().iadd_imm_s(result, -(Value::THROWN.bits() as i64)),
        );
        let validity = self.out.ins().load(I64, TRUSTED, address, 0);
        self.out.ins().icmp(IntCC::UnsignedGreaterThan, distance, validity)
    }

    fn poll(&mut self, price: i64, exit: clif::Block) {
        let (attends, next) = (self.new_block(true), self.new_block(false));
        let overdraft = if self.graph.is_entry_point { ROUNDS_OF_GRACE * price } else { 0 };
        self.spend_fuel(price, overdraft, attends);
        // A loop takes no more of the stack.
        let alarm = self.alarm();
        let is_rung = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, alarm, 0);
        self.out.ins().brif(is_rung, attends, &[], next, &[]);
        self.out.switch_to_block(attends);
        let unit = self.word(self.graph.addresses.unit);
        let must_exit = self.call_keeping_registers(entries::poll as _, unit, unit);
        self.out.ins().brif(must_exit, exit, &[], next, &[]);
        self.out.switch_to_block(next);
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
}

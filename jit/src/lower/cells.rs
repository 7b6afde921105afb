//! The code that knows how values are tagged, allocated and stored.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use lazuli_interp::abi::{ClassKey, Header, Value, context, float, helpers, immediate_headers, object};

use super::{Lowering, TRUSTED};
use crate::hir::{Id, Op, types};

impl Lowering<'_, '_> {
    pub(super) fn test_type(&mut self, test: Op, value: clif::Value) -> clif::Value {
        let ins = self.out.ins();
        let (actual, expected) = match test {
            Op::IsCell => return self.is_cell(value),
            Op::IsKind(types::FLOAT) => return self.is_float(value),
            Op::IsKind(types::FIXNUM) => {
                let tag = ins.band_imm_u(value, 1);
                return self.out.ins().icmp_imm_u(IntCC::NotEqual, tag, 0);
            }
            Op::IsKind(types::SYMBOL) => (ins.band_imm_u(value, 0xff), Value::SYMBOL_TAG),
            Op::IsKind(kinds) => match types::Type::of_kinds(kinds).only_value() {
                Some(only) => (value, only.bits()),
                None => (ins.band_imm_s(value, !(Value::NIL.bits() as i64)), 0),
            },
            Op::HasClass { key, .. } => (ins.load(I32, TRUSTED, value, Header::KEY_OFFSET), key.bits().into()),
            Op::HasLayoutKind(kind) => (ins.load(I8, TRUSTED, value, Header::KEY_OFFSET), kind as u64),
            // The layout and the kind are next to each other.
            Op::HasShape(layout) => (
                ins.load(I32, MemFlagsData::new().with_notrap(), value, object::SHAPE_OFFSET),
                object::shape_word(layout).into(),
            ),
            Op::LacksFlags(flags) => {
                let state = ins.load(I32, TRUSTED, value, 0);
                (self.out.ins().band_imm_u(state, i64::from(flags)), 0)
            }
            _ => unreachable!("{test:?} is no test of a type"),
        };
        self.out.ins().icmp_imm_u(IntCC::Equal, actual, expected as i64)
    }

    /// The address of a cell, or for any other value that of a header with its key. It takes no branch.
    pub(super) fn header_of(&mut self, id: Id) -> clif::Value {
        let value = self.value(id);
        if self.graph[id].known.is(types::CELL) {
            return value;
        }
        let (table, low_bits) =
            (self.word(immediate_headers::address()), self.out.ins().band_imm_u(value, immediate_headers::MASK as i64));
        let offset = self.out.ins().ishl_imm_u(low_bits, 3);
        let stand_in = self.out.ins().iadd(table, offset);
        let is_cell = self.is_cell(value);
        self.out.ins().select(is_cell, value, stand_in)
    }

    pub(super) fn add_to_state(&mut self, cell: clif::Value, change: clif::Value) {
        let state = self.out.ins().load(I32, TRUSTED, cell, 0);
        let state = self.out.ins().iadd(state, change);
        self.out.ins().store(TRUSTED, state, cell, 0);
    }

    /// Only `false` shares a cell's tag, and taking one from it sets the sign. So this takes a single test.
    pub(super) fn is_cell(&mut self, value: clif::Value) -> clif::Value {
        let before = self.out.ins().iadd_imm_s(value, -8);
        let rotated = self.out.ins().rotl_imm_u(before, 1);
        let tag_and_sign = self.out.ins().band_imm_u(rotated, 15);
        self.out.ins().icmp_imm_u(IntCC::Equal, tag_and_sign, 0)
    }

    fn is_flonum(&mut self, value: clif::Value) -> clif::Value {
        let tag = self.out.ins().band_imm_u(value, 3);
        self.out.ins().icmp_imm_u(IntCC::Equal, tag, 2)
    }

    fn has_float_key(&mut self, cell: clif::Value) -> clif::Value {
        let key = self.out.ins().load(I32, TRUSTED, cell, Header::KEY_OFFSET);
        self.out.ins().icmp_imm_u(IntCC::Equal, key, i64::from(ClassKey::FLOAT.bits()))
    }

    fn is_float(&mut self, value: clif::Value) -> clif::Value {
        let (is_cell, is_flonum, looks) = (self.is_cell(value), self.is_flonum(value), self.new_block(false));
        let done = self.new_block(false);
        let result = self.out.append_block_param(done, I8);
        self.out.ins().brif(is_cell, looks, &[], done, &[is_flonum.into()]);
        self.out.switch_to_block(looks);
        let has_key = self.has_float_key(value);
        self.out.ins().jump(done, &[has_key.into()]);
        self.out.switch_to_block(done);
        result
    }

    /// A constant that is read from the context, since a 64-bit immediate would take a register or ten bytes at each use.
    fn float_offset(&mut self) -> clif::Value {
        let cx = self.cx();
        self.out.ins().load(I64, TRUSTED, cx, context::FLOAT_OFFSET)
    }

    pub(super) fn identify_float(&mut self, number: clif::Value) -> clif::Value {
        let is_number = self.out.ins().fcmp(FloatCC::Ordered, number, number);
        self.unless(is_number, number, |this| {
            let bits = this.out.ins().bitcast(I64, MemFlagsData::new(), number);
            let identified = this.call_keeping_registers(helpers::identify_nan as _, bits, bits);
            this.out.ins().bitcast(F64, MemFlagsData::new(), identified)
        })
    }

    pub(super) fn box_float(&mut self, number: clif::Value) -> clif::Value {
        let (bits, offset) = (self.out.ins().bitcast(I64, MemFlagsData::new(), number), self.float_offset());
        let moved = self.out.ins().iadd(bits, offset);
        let tagged = self.out.ins().rotl_imm_u(moved, i64::from(Value::FLOAT_ROTATION));
        let fits = self.is_flonum(tagged);
        self.unless(fits, tagged, |this| this.call_keeping_registers(helpers::box_float as _, bits, bits))
    }

    pub(super) fn unbox_float(&mut self, value: clif::Value, exit: Option<clif::Block>) -> clif::Value {
        let (moved, offset) = (self.out.ins().rotr_imm_u(value, i64::from(Value::FLOAT_ROTATION)), self.float_offset());
        let (bits, is_flonum) = (self.out.ins().isub(moved, offset), self.is_flonum(value));
        let bits = self.unless(is_flonum, bits, |this| {
            if let Some(exit) = exit {
                this.require_cell(value, exit);
                let has_key = this.has_float_key(value);
                this.require(has_key, true, exit);
            }
            this.out.ins().load(I64, TRUSTED, value, float::VALUE)
        });
        self.out.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    pub(super) fn allocate(&mut self, key: ClassKey, state: u32, class: usize) -> clif::Value {
        let (cx, cursor) = (self.cx(), context::HEAP + (class * size_of::<lazuli_gc::Cursor>()) as i32);
        let (start, limit) =
            (self.out.ins().load(I64, TRUSTED, cx, cursor), self.out.ins().load(I64, TRUSTED, cx, cursor + 8));
        let end = self.out.ins().iadd_imm_u(start, lazuli_gc::class_size(class) as i64);
        let fits = self.out.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit);
        let (refills, done) = (self.new_block(true), self.new_block(false));
        let cell = self.out.append_block_param(done, I64);
        self.require(fits, true, refills);
        self.out.ins().store(TRUSTED, end, cx, cursor);
        self.out.ins().jump(done, &[start.into()]);
        self.out.switch_to_block(refills);
        let class = self.word(class);
        let refilled = self.call_keeping_registers(helpers::refill as _, class, class);
        self.out.ins().jump(done, &[refilled.into()]);
        self.out.switch_to_block(done);
        let header = self.word(Header::word(key, state));
        self.out.ins().store(TRUSTED, header, cell, 0);
        cell
    }

    pub(super) fn barrier(&mut self, owner: clif::Value, value: clif::Value) {
        let (done, remembers) = (self.new_block(false), self.new_block(true));
        let has_flag = |this: &mut Self, cell, flag: u8| {
            let state = this.out.ins().load(I8, TRUSTED, cell, 0);
            this.out.ins().band_imm_u(state, i64::from(flag))
        };
        let is_watched = has_flag(self, owner, lazuli_gc::WATCHED);
        self.require(is_watched, true, done);
        self.require_cell(value, done);
        let is_old = has_flag(self, value, lazuli_gc::OLD);
        self.out.ins().brif(is_old, done, &[], remembers, &[]);
        self.out.switch_to_block(remembers);
        self.call_keeping_registers(helpers::barrier as _, owner, value);
        self.out.ins().jump(done, &[]);
        self.out.switch_to_block(done);
    }
}

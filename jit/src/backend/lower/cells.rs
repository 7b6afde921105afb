//! The code that knows how values are tagged, allocated and stored.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use lazuli_interp::heap::number::FLOAT_VALUE_OFFSET;
use lazuli_interp::heap::{ClassKey, Header};
use lazuli_interp::{Cx, Value};

use super::{Lowering, TRUSTED};
use crate::runtime;

impl Lowering<'_, '_> {
    pub(super) fn is_cell(&mut self, value: clif::Value) -> clif::Value {
        let tag = self.out.ins().band_imm_u(value, 7);
        let (is_aligned, is_set) =
            (self.out.ins().icmp_imm_u(IntCC::Equal, tag, 0), self.out.ins().icmp_imm_u(IntCC::NotEqual, value, 0));
        self.out.ins().band(is_aligned, is_set)
    }

    fn is_flonum(&mut self, value: clif::Value) -> clif::Value {
        let tag = self.out.ins().band_imm_u(value, 3);
        self.out.ins().icmp_imm_u(IntCC::Equal, tag, 2)
    }

    fn has_float_key(&mut self, cell: clif::Value) -> clif::Value {
        let key = self.out.ins().load(I32, TRUSTED, cell, Header::KEY_OFFSET);
        self.out.ins().icmp_imm_u(IntCC::Equal, key, i64::from(ClassKey::FLOAT.bits()))
    }

    pub(super) fn is_float(&mut self, value: clif::Value) -> clif::Value {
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
        self.out.ins().load(I64, TRUSTED, cx, std::mem::offset_of!(Cx, float_offset) as i32)
    }

    pub(super) fn identify_float(&mut self, number: clif::Value) -> clif::Value {
        let is_number = self.out.ins().fcmp(FloatCC::Ordered, number, number);
        self.unless(is_number, number, |this| {
            let bits = this.out.ins().bitcast(I64, MemFlagsData::new(), number);
            let identified = this.call_keeping_registers(runtime::identify_nan as _, bits, bits);
            this.out.ins().bitcast(F64, MemFlagsData::new(), identified)
        })
    }

    pub(super) fn box_float(&mut self, number: clif::Value) -> clif::Value {
        let (bits, offset) = (self.out.ins().bitcast(I64, MemFlagsData::new(), number), self.float_offset());
        let moved = self.out.ins().iadd(bits, offset);
        let tagged = self.out.ins().rotl_imm_u(moved, i64::from(Value::FLOAT_ROTATION));
        let fits = self.is_flonum(tagged);
        self.unless(fits, tagged, |this| this.call_keeping_registers(runtime::box_float as _, bits, bits))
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
            this.out.ins().load(I64, TRUSTED, value, FLOAT_VALUE_OFFSET)
        });
        self.out.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    pub(super) fn allocate(&mut self, class: usize, header: clif::Value) -> clif::Value {
        let (cx, cursor) =
            (self.cx(), (std::mem::offset_of!(Cx, heap) + class * size_of::<lazuli_gc::Cursor>()) as i32);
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
        let refilled = self.call_keeping_registers(runtime::refill as _, class, class);
        self.out.ins().jump(done, &[refilled.into()]);
        self.out.switch_to_block(done);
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
        self.call_keeping_registers(runtime::barrier as _, owner, value);
        self.out.ins().jump(done, &[]);
        self.out.switch_to_block(done);
    }
}

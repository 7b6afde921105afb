//! Translates the IR to Cranelift's, one node at a time.
//!
//! Slow paths of allocation, barriers and polls go through a trampoline that keeps every register, since the
//! register allocator would otherwise spill around them on the fast path too.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind,
    TrapCode,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use lazuli_interp::heap::number::FLOAT_VALUE_OFFSET;
use lazuli_interp::heap::{ClassKey, Header};
use lazuli_interp::{Cx, Value};
use rustc_hash::FxHashMap;

use crate::ir::{Arithmetic, End, FloatFunction, Graph, Id, Node, Op, Relation, Rep, Width};
use crate::passes::Slots;
use crate::{deopt, runtime};

const TRUSTED: MemFlagsData = MemFlagsData::trusted();
const TOP_OFFSET: i32 = std::mem::offset_of!(Cx, stack.top) as i32;
const SCRATCH_OFFSET: i32 = std::mem::offset_of!(Cx, scratch) as i32;

fn signature(
    convention: CallConv,
    parameters: impl IntoIterator<Item = clif::Type>,
    result: Option<clif::Type>,
) -> Signature {
    let (params, returns) =
        (parameters.into_iter().map(AbiParam::new).collect(), result.into_iter().map(AbiParam::new).collect());
    Signature { params, returns, call_conv: convention }
}

fn type_of(rep: Rep) -> clif::Type {
    match rep {
        Rep::Float => F64,
        Rep::Bool => I8,
        _ => I64,
    }
}

fn fill(
    target: &dyn TargetIsa,
    function: &mut clif::Function,
    context: &mut FunctionBuilderContext,
    write: impl FnOnce(&mut FunctionBuilder, Vec<clif::Value>),
) {
    let mut out = FunctionBuilder::new(function, context);
    let entry = out.create_block();
    out.append_block_params_for_function_params(entry);
    out.switch_to_block(entry);
    let arguments = out.block_params(entry).to_vec();
    write(&mut out, arguments);
    out.seal_all_blocks();
    out.finalize(target.frontend_config());
}

pub fn function(
    graph: &Graph,
    slots: &Slots,
    target: &dyn TargetIsa,
    function: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) {
    let native = target.default_call_conv();
    function.signature = signature(native, [I64; 6], Some(I64));
    fill(target, function, context, |out, arguments| Lowering::new(graph, slots, out, native, arguments).run());
}

pub fn trampoline(target: &dyn TargetIsa, function: &mut clif::Function, context: &mut FunctionBuilderContext) {
    function.signature = signature(CallConv::PreserveAll, [I64; 4], None);
    fill(target, function, context, |out, arguments| {
        let called = out.import_signature(signature(target.default_call_conv(), [I64; 3], Some(I64)));
        let call = out.ins().call_indirect(called, arguments[3], &arguments[..3]);
        let result = out.inst_results(call)[0];
        out.ins().store(TRUSTED, result, arguments[0], SCRATCH_OFFSET);
        out.ins().return_(&[]);
    });
}

struct Lowering<'a, 'f> {
    graph: &'a Graph,
    slots: &'a Slots,
    out: &'a mut FunctionBuilder<'f>,
    native: CallConv,
    arguments: Vec<clif::Value>,
    area: StackSlot,
    outgoing: StackSlot,
    /// The words of `slots`.
    saved: StackSlot,
    values: Vec<Option<clif::Value>>,
    overflows: FxHashMap<Id, clif::Value>,
    blocks: Vec<clif::Block>,
    exits: Vec<Option<clif::Block>>,
    signatures: FxHashMap<Signature, clif::SigRef>,
    is_cold: bool,
}

impl<'a, 'f> Lowering<'a, 'f> {
    fn new(
        graph: &'a Graph,
        slots: &'a Slots,
        out: &'a mut FunctionBuilder<'f>,
        native: CallConv,
        arguments: Vec<clif::Value>,
    ) -> Self {
        let mut slot = |bytes| out.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 3));
        let (area, outgoing, saved) = (slot(graph.area_bytes), slot(8 * graph.outgoing_words), slot(8 * slots.count));
        let blocks = graph.blocks.iter().map(|_| out.create_block()).collect();
        let (values, exits) = (vec![None; graph.nodes.len()], vec![None; graph.exits.len()]);
        let (overflows, signatures) = Default::default();
        Lowering {
            graph,
            slots,
            out,
            native,
            arguments,
            area,
            outgoing,
            saved,
            values,
            overflows,
            blocks,
            exits,
            signatures,
            is_cold: false,
        }
    }

    fn run(mut self) {
        self.prologue();
        for (index, block) in self.graph.blocks.iter().enumerate() {
            for &phi in &block.parameters {
                self.values[phi.0 as usize] =
                    Some(self.out.append_block_param(self.blocks[index], type_of(self.graph[phi].rep)));
            }
        }
        for (index, block) in self.graph.blocks.iter().enumerate().filter(|(_, it)| !matches!(it.end, End::Unreachable))
        {
            self.is_cold = block.is_cold;
            if block.is_cold {
                self.out.set_cold_block(self.blocks[index]);
            }
            self.out.switch_to_block(self.blocks[index]);
            block.parameters.iter().for_each(|&id| self.save(id, true));
            for &id in &block.body {
                self.values[id.0 as usize] = self.node(id);
                self.save(id, true);
            }
            self.end(&block.end);
        }
        self.lower_exits();
    }

    /// Stores a value in its slot, if it has one and this is the place for that.
    fn save(&mut self, id: Id, is_early: bool) {
        if let Some(slot) = self.slots.of(id).filter(|slot| slot.is_early == is_early) {
            let value = self.value(id);
            self.out.ins().stack_store(I64, value, self.saved, 8 * slot.index as i32);
        }
    }

    fn cx(&self) -> clif::Value {
        self.arguments[0]
    }

    fn word(&mut self, bits: impl TryInto<u64>) -> clif::Value {
        self.out.ins().iconst(I64, bits.try_into().unwrap_or_default() as i64)
    }

    fn new_block(&mut self, is_cold: bool) -> clif::Block {
        let block = self.out.create_block();
        if is_cold || self.is_cold {
            self.out.set_cold_block(block);
        }
        block
    }

    fn needs_attention(&mut self) -> clif::Value {
        let address = self.word(self.graph.addresses.alarm);
        let (limit, pointer) = (self.out.ins().load(I64, TRUSTED, address, 0), self.out.ins().get_stack_pointer(I64));
        self.out.ins().icmp(IntCC::UnsignedLessThan, pointer, limit)
    }

    /// Code that calls nothing needs neither a record nor a check of the stack.
    fn prologue(&mut self) {
        if self.graph.is_entry_point && self.graph.has_record {
            let (attends, goes_on, test) = (self.new_block(true), self.new_block(false), self.needs_attention());
            self.out.ins().brif(test, attends, &[], goes_on, &[]);
            self.out.switch_to_block(attends);
            let (target, mut arguments) = (self.word(runtime::interpret as *const () as usize), self.arguments.clone());
            arguments[3] = self.word(self.graph.addresses.unit);
            let result = self.call(target, &arguments, I64);
            self.out.ins().return_(&[result]);
            self.out.switch_to_block(goes_on);
        }
        if self.graph.has_record {
            let (cx, record) = (self.cx(), self.out.ins().stack_addr(I64, self.area, 0));
            let caller = self.out.ins().load(I64, TRUSTED, cx, TOP_OFFSET);
            self.out.ins().store(TRUSTED, caller, record, 0);
            self.out.ins().store(TRUSTED, record, cx, TOP_OFFSET);
        }
        let graph = self.graph;
        let arguments = (0..).map(Id).zip(&graph.nodes).filter(|(_, node)| matches!(node.op, Op::Argument(_)));
        arguments.for_each(|(id, _)| self.save(id, true));
        self.out.ins().jump(self.blocks[0], &[]);
    }

    fn unlink(&mut self) {
        if self.graph.has_record {
            let (cx, caller) = (self.cx(), self.out.ins().stack_load(I64, I64, self.area, 0));
            self.out.ins().store(TRUSTED, caller, cx, TOP_OFFSET);
        }
    }

    fn import(&mut self, signature: Signature) -> clif::SigRef {
        *self.signatures.entry(signature).or_insert_with_key(|signature| self.out.import_signature(signature.clone()))
    }

    fn call(&mut self, target: clif::Value, arguments: &[clif::Value], result: clif::Type) -> clif::Value {
        let called = signature(self.native, arguments.iter().map(|&it| self.out.func.dfg.value_type(it)), Some(result));
        let called = self.import(called);
        let call = self.out.ins().call_indirect(called, target, arguments);
        self.out.inst_results(call)[0]
    }

    fn call_keeping_registers(&mut self, function: *const (), first: clif::Value, second: clif::Value) -> clif::Value {
        let (cx, called) = (self.cx(), self.import(signature(CallConv::PreserveAll, [I64; 4], None)));
        let (trampoline, function) = (self.word(self.graph.addresses.trampoline), self.word(function as usize));
        self.out.ins().call_indirect(called, trampoline, &[cx, first, second, function]);
        self.out.ins().load(I64, TRUSTED, cx, SCRATCH_OFFSET)
    }

    fn value(&mut self, id: Id) -> clif::Value {
        match (self.graph[id].op, self.graph[id].rep) {
            (Op::Constant(bits), Rep::Float) => self.out.ins().f64const(f64::from_bits(bits)),
            (Op::Constant(bits), rep) => self.out.ins().iconst(type_of(rep), bits as i64),
            (Op::Argument(index), _) => self.arguments[usize::from(index)],
            (Op::Area(offset), _) => self.out.ins().stack_addr(I64, self.area, offset as i32),
            (Op::Outgoing, _) => self.out.ins().stack_addr(I64, self.outgoing, 0),
            _ => self.values[id.0 as usize].expect("a value is defined before its uses"),
        }
    }

    fn exit_block(&mut self, exit: u32) -> clif::Block {
        self.exits[exit as usize].unwrap_or_else(|| {
            let block = self.new_block(true);
            *self.exits[exit as usize].insert(block)
        })
    }

    /// Exits with the same snapshot share its stores, and all share the call.
    fn lower_exits(&mut self) {
        if self.exits.iter().all(Option::is_none) {
            return;
        }
        let new_stage = |this: &mut Self| {
            let block = this.new_block(true);
            (block, this.out.append_block_param(block, I64))
        };
        let ((last, taken), mut stages) = (new_stage(self), vec![None; self.graph.snapshots.len()]);
        for (exit, block) in self.exits.clone().into_iter().enumerate().filter_map(|(exit, block)| Some((exit, block?)))
        {
            let is_late = |&id: &Id| self.slots.of(id).is_some_and(|slot| !slot.is_early);
            let stage = match self.graph.snapshot_of(exit as u32).iter().any(is_late) {
                true => stages[self.graph.exits[exit] as usize].get_or_insert_with(|| new_stage(self)).0,
                false => last,
            };
            self.out.switch_to_block(block);
            let number = self.word(exit);
            self.out.ins().jump(stage, &[number.into()]);
        }
        for (snapshot, (stage, number)) in
            self.graph.snapshots.iter().zip(stages).filter_map(|(it, stage)| Some((it, stage?)))
        {
            self.out.switch_to_block(stage);
            snapshot.iter().for_each(|&id| self.save(id, false));
            self.out.ins().jump(last, &[number.into()]);
        }
        self.out.switch_to_block(last);
        self.unlink();
        let (target, unit) = (self.word(deopt::leave as *const () as usize), self.word(self.graph.addresses.unit));
        let [area, saved] = [self.area, self.saved].map(|slot| self.out.ins().stack_addr(I64, slot, 0));
        let result = self.call(target, &[self.cx(), unit, taken, area, saved], I64);
        self.out.ins().return_(&[result]);
    }

    fn end(&mut self, end: &End) {
        match end {
            End::Jump(target, values) => {
                let values: Vec<BlockArg> = values.iter().map(|&id| self.value(id).into()).collect();
                self.out.ins().jump(self.blocks[target.0 as usize], &values);
            }
            End::Branch(test, yes, no) => self.branch(*test, self.blocks[yes.0 as usize], self.blocks[no.0 as usize]),
            End::Return(value) => {
                self.unlink();
                let value = self.value(*value);
                self.out.ins().return_(&[value]);
            }
            End::Exit(exit) => {
                let block = self.exit_block(*exit);
                self.out.ins().jump(block, &[]);
            }
            End::Unreachable => _ = self.out.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    fn branch(&mut self, test: Id, yes: clif::Block, no: clif::Block) {
        let node = &self.graph[test];
        match node.op {
            Op::Not => self.branch(node.arguments[0], no, yes),
            Op::IsCell => {
                let value = self.value(node.arguments[0]);
                self.require_cell(value, no);
                self.out.ins().jump(yes, &[]);
            }
            _ => {
                let test = self.value(test);
                self.out.ins().brif(test, yes, &[], no, &[]);
            }
        }
    }

    /// Goes on in a new block if `test` is `expected`, and to `otherwise` if not.
    fn require(&mut self, test: clif::Value, expected: bool, otherwise: clif::Block) {
        let next = self.new_block(false);
        let (yes, no) = if expected { (next, otherwise) } else { (otherwise, next) };
        self.out.ins().brif(test, yes, &[], no, &[]);
        self.out.switch_to_block(next);
    }

    fn require_cell(&mut self, value: clif::Value, otherwise: clif::Block) {
        let tag = self.out.ins().band_imm_u(value, 7);
        self.require(tag, false, otherwise);
        self.require(value, true, otherwise);
    }

    /// Gives `fast` if `test` holds, and otherwise what `slow` makes, in cold code.
    fn unless(
        &mut self,
        test: clif::Value,
        fast: clif::Value,
        slow: impl FnOnce(&mut Self) -> clif::Value,
    ) -> clif::Value {
        let (rare, done, kind) = (self.new_block(true), self.new_block(false), self.out.func.dfg.value_type(fast));
        let result = self.out.append_block_param(done, kind);
        self.out.ins().brif(test, done, &[fast.into()], rare, &[]);
        self.out.switch_to_block(rare);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let made = slow(self);
        self.is_cold = was_cold;
        self.out.ins().jump(done, &[made.into()]);
        self.out.switch_to_block(done);
        result
    }

    fn node(&mut self, id: Id) -> Option<clif::Value> {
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
                let second = if reservation.is_frame { start } else { self.word(0) };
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
            (Op::Poll, _, Some(exit)) => {
                let (attends, next, test) = (self.new_block(true), self.new_block(false), self.needs_attention());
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

    fn is_cell(&mut self, value: clif::Value) -> clif::Value {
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
        self.out.ins().load(I64, TRUSTED, cx, std::mem::offset_of!(Cx, float_offset) as i32)
    }

    fn box_float(&mut self, number: clif::Value) -> clif::Value {
        let (bits, offset) = (self.out.ins().bitcast(I64, MemFlagsData::new(), number), self.float_offset());
        let moved = self.out.ins().iadd(bits, offset);
        let tagged = self.out.ins().rotl_imm_u(moved, i64::from(Value::FLOAT_ROTATION));
        let fits = self.is_flonum(tagged);
        self.unless(fits, tagged, |this| this.call_keeping_registers(runtime::box_float as _, bits, bits))
    }

    fn unbox_float(&mut self, value: clif::Value, exit: Option<clif::Block>) -> clif::Value {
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

    fn allocate(&mut self, class: usize, header: clif::Value) -> clif::Value {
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

    fn barrier(&mut self, owner: clif::Value, value: clif::Value) {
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

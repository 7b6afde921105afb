//! Translates the IR to Cranelift's loads, stores and calls, one node at a time.
//!
//! Slow paths of allocation, barriers and polls go through a trampoline that keeps every register, since the
//! register allocator would otherwise spill around them on the fast path too.

mod calls;
mod cells;
mod integers;
mod nodes;
mod slots;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind,
    TrapCode,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use lazuli_interp::abi::{Record, context, record};
use rustc_hash::FxHashMap;
pub use slots::{Slots, assign as assign_slots};

use crate::hir::{End, Graph, Id, Op, PositionId, Rep};
use crate::runtime::source_map::Mark;
use crate::runtime::{deopt, entries};

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// The first slot of each function is its area, which starts with its record.
pub fn area_slot() -> StackSlot {
    StackSlot::from_u32(0)
}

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
    exit_numbers: &[Option<u32>],
    target: &dyn TargetIsa,
    function: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) {
    let native = target.default_call_conv();
    function.signature = signature(native, [I64; 6], Some(I64));
    fill(target, function, context, |out, arguments| {
        // Cranelift keeps each location relative to the first.
        out.set_srcloc(Mark::default().location());
        Lowering::new(graph, slots, out, native, arguments).run(exit_numbers)
    });
}

pub fn trampoline(target: &dyn TargetIsa, function: &mut clif::Function, context: &mut FunctionBuilderContext) {
    function.signature = signature(CallConv::PreserveAll, [I64; 4], None);
    fill(target, function, context, |out, arguments| {
        let called = out.import_signature(signature(target.default_call_conv(), [I64; 3], Some(I64)));
        let call = out.ins().call_indirect(called, arguments[3], &arguments[..3]);
        let result = out.inst_results(call)[0];
        out.ins().store(TRUSTED, result, arguments[0], context::SCRATCH);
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
    /// Whether anything can look at its record.
    has_record: bool,
    blocks: Vec<clif::Block>,
    exits: Vec<Option<clif::Block>>,
    signatures: FxHashMap<Signature, clif::SigRef>,
    is_cold: bool,
    position: PositionId,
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
        let passes_values = |&id: &Id| matches!(graph[id].op, Op::Arguments | Op::Call(_));
        let outgoing_words =
            graph.placed().filter(passes_values).map(|id| graph[id].arguments.len() as u32).max().unwrap_or(0);
        let (area, outgoing, saved) = (slot(graph.area_bytes), slot(8 * outgoing_words), slot(8 * slots.count));
        let blocks = graph.blocks.iter().map(|_| out.create_block()).collect();
        let (values, exits) = (vec![None; graph.nodes.len()], vec![None; graph.exits.len()]);
        let has_record = graph.has_record();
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
            has_record,
            blocks,
            exits,
            signatures: FxHashMap::default(),
            is_cold: false,
            position: 0,
        }
    }

    fn run(mut self, exit_numbers: &[Option<u32>]) {
        self.prologue();
        for (index, block) in self.graph.blocks.iter().enumerate() {
            if block.is_cold {
                self.out.set_cold_block(self.blocks[index]);
            }
            for &phi in &block.parameters {
                self.values[phi.0 as usize] =
                    Some(self.out.append_block_param(self.blocks[index], type_of(self.graph[phi].rep)));
            }
        }
        for (index, block) in self.graph.blocks.iter().enumerate().filter(|(_, it)| !matches!(it.end, End::Unreachable))
        {
            self.is_cold = block.is_cold;
            self.out.switch_to_block(self.blocks[index]);
            block.parameters.iter().for_each(|&id| self.save(id, true));
            for &id in &block.body {
                self.mark(id);
                self.values[id.0 as usize] = self.node(id);
                self.save(id, true);
            }
            self.end(&block.end);
        }
        self.out.set_srcloc(Mark::default().location());
        self.lower_exits(exit_numbers);
    }

    /// A node that a pass has made goes with the one before it.
    fn mark(&mut self, id: Id) {
        if self.graph[id].position != 0 {
            self.position = self.graph[id].position;
        }
        self.out.set_srcloc(Mark { position: self.position, saves_pc: self.graph.saves_pc(id) }.location());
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

    /// The limit of the stack, or all ones while it is rung.
    fn alarm(&mut self) -> clif::Value {
        let address = self.word(self.graph.addresses.alarm);
        self.out.ins().load(I64, TRUSTED, address, 0)
    }

    fn needs_attention(&mut self) -> clif::Value {
        let (limit, pointer) = (self.alarm(), self.out.ins().get_stack_pointer(I64));
        self.out.ins().icmp(IntCC::UnsignedLessThan, pointer, limit)
    }

    /// Code that calls nothing needs neither a record nor a check of the stack.
    fn prologue(&mut self) {
        if self.graph.is_entry_point && (self.has_record || self.graph.addresses.fuel.is_some()) {
            let (attends, goes_on) = (self.new_block(true), self.new_block(false));
            self.spend_fuel(self.graph.price(), 0, attends);
            let test = self.needs_attention();
            self.out.ins().brif(test, attends, &[], goes_on, &[]);
            self.out.switch_to_block(attends);
            let (cx, target, unit) = (
                self.cx(),
                self.word(entries::attend_and_enter as *const () as usize),
                self.word(self.graph.addresses.unit),
            );
            self.out.ins().store(TRUSTED, unit, cx, context::SCRATCH);
            let result = self.call(target, &self.arguments.clone(), I64);
            self.out.ins().return_(&[result]);
            self.out.switch_to_block(goes_on);
        }
        if self.has_record {
            let (cx, own) = (self.cx(), self.out.ins().stack_addr(I64, self.area, 0));
            let (caller, sites) = (
                self.out.ins().load(I64, TRUSTED, cx, context::TOP_RECORD),
                self.word(self.graph.addresses.sites | Record::COMPILED),
            );
            self.out.ins().store(TRUSTED, caller, own, record::CALLER);
            self.out.ins().store(TRUSTED, sites, own, record::SITE);
            self.out.ins().store(TRUSTED, own, cx, context::TOP_RECORD);
        }
        let graph = self.graph;
        let arguments = (0..).map(Id).zip(&graph.nodes).filter(|(_, node)| matches!(node.op, Op::Argument(_)));
        arguments.for_each(|(id, _)| self.save(id, true));
        self.out.ins().jump(self.blocks[0], &[]);
    }

    fn unlink(&mut self) {
        if self.has_record {
            let (cx, caller) = (self.cx(), self.out.ins().stack_load(I64, I64, self.area, record::CALLER));
            self.out.ins().store(TRUSTED, caller, cx, context::TOP_RECORD);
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
        self.out.ins().load(I64, TRUSTED, cx, context::SCRATCH)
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

    /// Exits with the same frame state share its stores, and all share the call.
    fn lower_exits(&mut self, numbers: &[Option<u32>]) {
        let graph = self.graph;
        let mut exits: Vec<_> = (0..).zip(&self.exits).filter_map(|(exit, block)| Some((exit, (*block)?))).collect();
        if exits.is_empty() {
            return;
        }
        let new_stage = |this: &mut Self| {
            let block = this.new_block(true);
            (block, this.out.append_block_param(block, I32))
        };
        let (last, taken) = new_stage(self);
        let state_of = |&(exit, _): &(u32, clif::Block)| graph.exits[exit as usize].frame_state;
        exits.sort_by_key(state_of);
        for group in exits.chunk_by(|one, other| state_of(one) == state_of(other)) {
            let mut late = graph.values_at(group[0].0).to_vec();
            late.retain(|&id| self.slots.of(id).is_some_and(|slot| !slot.is_early));
            late.sort_unstable();
            late.dedup();
            let stage = (group.len() > 1 && !late.is_empty()).then(|| new_stage(self));
            for &(exit, block) in group {
                self.out.switch_to_block(block);
                if stage.is_none() {
                    late.iter().for_each(|&id| self.save(id, false));
                }
                let number =
                    self.out.ins().iconst(I32, i64::from(numbers[exit as usize].expect("the exit is in the table")));
                self.out.ins().jump(stage.map_or(last, |(block, _)| block), &[number.into()]);
            }
            if let Some((block, number)) = stage {
                self.out.switch_to_block(block);
                late.iter().for_each(|&id| self.save(id, false));
                self.out.ins().jump(last, &[number.into()]);
            }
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
            _ => {
                let test = self.value(test);
                // Cranelift lays out the second successor first, and the earlier block should follow with no jump.
                let is_warm = |block| !self.out.func.layout.is_cold(block);
                let may_turn = yes < no && is_warm(yes) && is_warm(no);
                match may_turn.then(|| self.opposite(test)).flatten() {
                    Some(opposite) => self.out.ins().brif(opposite, no, &[], yes, &[]),
                    None => self.out.ins().brif(test, yes, &[], no, &[]),
                };
            }
        }
    }

    /// The negation of a comparison of words.
    fn opposite(&mut self, test: clif::Value) -> Option<clif::Value> {
        let flow = &self.out.func.dfg;
        let clif::InstructionData::IntCompare { cond, args: [x, y], .. } = flow.insts[flow.value_def(test).inst()?]
        else {
            return None;
        };
        Some(self.out.ins().icmp(cond.complement(), x, y))
    }

    /// Goes on in a new block if `test` is `expected`, and to `otherwise` if not.
    fn require(&mut self, test: clif::Value, expected: bool, otherwise: clif::Block) {
        let next = self.new_block(false);
        let (yes, no) = if expected { (next, otherwise) } else { (otherwise, next) };
        self.out.ins().brif(test, yes, &[], no, &[]);
        self.out.switch_to_block(next);
    }

    fn require_cell(&mut self, value: clif::Value, otherwise: clif::Block) {
        let is_cell = self.is_cell(value);
        self.require(is_cell, true, otherwise);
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
}

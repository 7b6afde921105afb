//! Logical frames: the outermost, and one for each inlined call.
//!
//! Locals are SSA values. A frame is written to the stack only around a call that may look at it. Where that call is
//! known to move it to the heap, the frame stays in memory, and its locals are loads and stores from then on.

use std::rc::Rc;
use std::sync::Arc;

use lazuli_interp::abi::frame::{self, register_offset};
use lazuli_interp::abi::{
    self, BodyKind, FIRST_LOCAL, LITERAL, MOST_REGISTER_ARGUMENTS, Register, SELF, SPECIALS, Value, callee,
};

use super::blocks::BlockSource;
use super::flow::{self, Flow};
use super::loans::Loan;
use super::loops::name_of;
use super::state::{Fact, Known};
use super::{Builder, DEAD, LoopHead};
use crate::Pass;
use crate::hir::frame_state::Keys;
use crate::hir::types::{self, Type};
use crate::hir::{Arithmetic, Field, Id, Op, Purpose, Rep, Reservation, Width};
use crate::profile::{Code, CodeProfile, Method};
use crate::runtime::unit::{BLOCK_OFFSET, CALLEE_OFFSET};

/// A frame that is part of this compilation, by its index, or one that is only in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameRef {
    Inlined(usize),
    Pointer(Id),
}

/// What a call gives a frame, besides its registers.
#[derive(Clone, Copy)]
pub struct Origin {
    pub parent: Option<FrameRef>,
    pub block: BlockSource,
    pub context: Id,
    /// The context, where that is a known method.
    pub method: Option<Method>,
    pub header: Id,
}

pub struct Info {
    pub code: Code,
    pub profile: Arc<CodeProfile>,
    pub flow: Rc<Flow>,
    /// The same in every build.
    pub name: u64,
    pub origin: Origin,
    pub reservation: u32,
    /// The reservation that has its specials while the frame is not written.
    pub specials: u32,
}

/// States are copied at every branch, and share these until one writes.
#[derive(Clone)]
pub struct Registers(Rc<[Id]>);

impl std::ops::Deref for Registers {
    type Target = [Id];

    fn deref(&self) -> &[Id] {
        &self.0
    }
}

impl std::ops::DerefMut for Registers {
    fn deref_mut(&mut self) -> &mut [Id] {
        Rc::make_mut(&mut self.0)
    }
}

#[derive(Clone)]
pub struct Frame {
    pub info: Rc<Info>,
    pub pc: u32,
    pub registers: Registers,
    pub is_in_memory: bool,
    /// The literal block of the call at `pc`, and its reservation.
    pub passes: Option<(Code, u32)>,
}

const SCRATCH_BYTES: u32 = 16 * Keys::MOST as u32;

impl Builder<'_> {
    pub(super) fn argument(&mut self, index: u8, rep: Rep) -> Id {
        self.graph.floating(Op::Argument(index), rep, if rep == Rep::Tagged { Type::VALUE } else { Type::ANY })
    }

    pub(super) fn area(&mut self, offset: u32) -> Id {
        self.graph.floating(Op::Area(offset), Rep::Word, Type::ANY)
    }

    /// Takes room in the area, and gives its offset.
    pub(super) fn take_room(&mut self, bytes: u32) -> u32 {
        self.graph.area_bytes += bytes;
        self.graph.area_bytes - bytes
    }

    pub(super) fn scratch_area(&mut self) -> Id {
        let offset = self.scratch.unwrap_or_else(|| self.take_room(SCRATCH_BYTES));
        self.scratch = Some(offset);
        self.area(offset)
    }

    pub(super) fn fixed_word(&mut self, base: Id, offset: i32) -> Id {
        self.get_word(Field::Fixed(Width::I64, offset), base)
    }

    /// What a block that is only known by its address gives its frame, and its `self`.
    pub(super) fn origin_in(&mut self, address: Id, code: Code, block: BlockSource) -> (Origin, Id) {
        let [parent, context, header] =
            [callee::PARENT, callee::CONTEXT, callee::FRAME_HEADER].map(|field| self.fixed_word(address, field));
        let this = self.get_value(Field::Fixed(Width::I64, callee::SELF), address);
        (
            Origin { parent: code.parent().map(|_| FrameRef::Pointer(parent)), block, context, method: None, header },
            this,
        )
    }

    pub(super) fn method_origin(&mut self, method: Id, block: BlockSource) -> Origin {
        Origin { parent: None, block, context: method, method: None, header: self.word(abi::Frame::PLAIN) }
    }

    pub(super) fn start_outermost_frame(&mut self, loans: &[Loan]) {
        let (code, area) = (self.request.start.code, self.area(0));
        if let Some(head) = self.request.start.head {
            return self.start_in_loop(code, head);
        }
        let (block, callee) = (self.argument(4, Rep::Word), self.argument(5, Rep::Word));
        self.initialize(area, CALLEE_OFFSET, callee);
        self.initialize(area, BLOCK_OFFSET, block);
        let origin = match code.body().kind {
            BodyKind::Method => self.method_origin(callee, BlockSource::Pointer(block)),
            _ => self.origin_in(callee, code, BlockSource::Pointer(block)).0,
        };
        let params = &code.body().params;
        // A clone gets all its arguments in memory, with what it borrows.
        let in_registers = match params.count() {
            _ if !loans.is_empty() => 0,
            count if count <= MOST_REGISTER_ARGUMENTS => count,
            _ => 1,
        };
        let load = |index: usize| {
            let value = if index < in_registers {
                self.argument(2 + index as u8, Rep::Tagged)
            } else {
                let values = self.argument(3, Rep::Word);
                self.get_value(Field::Raw(Width::I64, 8 * index as i32), values)
            };
            self.typed(value, if index < params.required.into() { Type::VALUE } else { Type::ANY })
        };
        let parameters: Vec<_> = (0..params.count()).map(load).collect();
        let this = self.argument(1, Rep::Tagged);
        self.push_frame(code, origin, this, &parameters);
        if self.profile().self_is_cell {
            self.typed(this, Type::of_kinds(types::CELL));
        }
        self.start_counting_rounds();
        self.start_profiling();
        self.borrow_arguments(loans);
    }

    /// The interpreter's frame serves as this one's place in memory.
    fn start_in_loop(&mut self, code: Code, head: LoopHead) {
        let (given, area) = (self.argument(1, Rep::Word), self.area(0));
        self.initialize(area, CALLEE_OFFSET, given);
        let current = self.current(given);
        let [parent, block, context, header] =
            [frame::PARENT, frame::BLOCK, frame::CONTEXT, frame::HEADER].map(|offset| self.fixed_word(current, offset));
        if let Some(block_code) = head.block {
            self.learn_block_code(block, block_code);
        }
        let origin = match code.body().kind {
            BodyKind::Method => self.method_origin(context, BlockSource::Pointer(block)),
            _ => {
                let lambda = self.with_word(Arithmetic::And, header, abi::Frame::LAMBDA.into());
                let header = self.with_word(Arithmetic::Or, lambda, abi::Frame::PLAIN as i64);
                Origin {
                    parent: code.parent().map(|_| FrameRef::Pointer(parent)),
                    block: BlockSource::Pointer(block),
                    context,
                    method: None,
                    header,
                }
            }
        };
        self.push_frame(code, origin, DEAD, &[]);
        for register in 0..code.body().register_count {
            let is_needed = self.frame().info.flow.is_live_before(head.pc, register)
                && !(head.is_kept && self.is_named(0, register));
            let value = is_needed.then(|| self.get_value(Field::Raw(Width::I64, register_offset(register)), current));
            self.frame_mut().registers[usize::from(register)] =
                value.map_or(DEAD, |value| self.typed(value, Type::ANY));
        }
        (self.frame_mut().pc, self.frame_mut().is_in_memory) = (head.pc, head.is_kept);
    }

    pub(super) fn push_frame(&mut self, code: Code, origin: Origin, this: Id, parameters: &[Id]) {
        let laps = self.walks.last().map(|walk| walk.laps);
        let name = name_of((self.state.frames.last().map(|caller| (caller.info.name, caller.pc)), laps, code.value()));
        let (reservation, specials) = (self.reserve(Purpose::Frame), self.reserve(Purpose::Specials));
        let flow = self.flow_of(code);
        self.refer_to(code);
        let info = Info { code, profile: flow.profile.clone(), flow, name, origin, reservation, specials };
        let mut registers =
            Registers(std::iter::repeat_n(self.constant(Value::NIL), code.body().register_count.into()).collect());
        registers[usize::from(SELF)] = this;
        registers[usize::from(SPECIALS)] = DEAD;
        registers[FIRST_LOCAL.into()..][..parameters.len()].copy_from_slice(parameters);
        self.state.frames.push(Frame { info: Rc::new(info), pc: 0, registers, is_in_memory: false, passes: None });
    }

    pub(super) fn reserve(&mut self, purpose: Purpose) -> u32 {
        let reservation = self.graph.reservations.len() as u32;
        self.graph.reservations.push(Reservation { offset: None, purpose });
        self.emit(Op::Prepare(reservation), Rep::None, &[]);
        reservation
    }

    pub(super) fn reserved_offset(&mut self, reservation: u32, bytes: usize) -> u32 {
        let offset =
            self.graph.reservations[reservation as usize].offset.unwrap_or_else(|| self.take_room(bytes as u32));
        *self.graph.reservations[reservation as usize].offset.insert(offset)
    }

    pub(super) fn is_interpreters(&self, index: usize) -> bool {
        index == 0 && self.request.start.head.is_some()
    }

    /// Where in the area a pointer to the frame is.
    pub(super) fn frame_cell(&mut self, index: usize) -> u32 {
        if self.is_interpreters(index) {
            return CALLEE_OFFSET;
        }
        let info = self.state.frames[index].info.clone();
        self.reserved_offset(info.reservation, register_offset(info.code.body().first_temporary()) as usize)
            + frame::FORWARD as u32
    }

    /// The frame's place on the stack. Only its `forward` is valid until it has been written.
    pub(super) fn frame_address(&mut self, frame: FrameRef) -> Id {
        match frame {
            FrameRef::Pointer(address) => address,
            FrameRef::Inlined(index) if self.is_interpreters(index) => self.argument(1, Rep::Word),
            FrameRef::Inlined(index) => {
                let offset = self.frame_cell(index) - frame::FORWARD as u32;
                self.area(offset)
            }
        }
    }

    pub(super) fn current(&mut self, frame: Id) -> Id {
        if let Some(Known::Node(current)) = self.fact(Fact::Current, frame) {
            return current;
        }
        let current = self.get_word(Field::Forward, frame);
        self.state.facts.insert((Fact::Current, frame), Known::Node(current));
        current
    }

    pub(super) fn here(&self) -> FrameRef {
        FrameRef::Inlined(self.state.frames.len() - 1)
    }

    pub(super) fn outer_frame(&mut self, depth: usize) -> FrameRef {
        (0..depth).fold(self.here(), |frame, _| match frame {
            FrameRef::Inlined(index) => self.state.frames[index].info.origin.parent.unwrap_or(frame),
            FrameRef::Pointer(address) => {
                let current = self.current(address);
                FrameRef::Pointer(self.fixed_word(current, frame::PARENT))
            }
        })
    }

    pub(super) fn block_of(&mut self, frame: FrameRef) -> BlockSource {
        match frame {
            FrameRef::Inlined(index) => self.state.frames[index].info.origin.block,
            FrameRef::Pointer(address) => {
                let current = self.current(address);
                BlockSource::Pointer(self.fixed_word(current, frame::BLOCK))
            }
        }
    }

    /// The block that `yield` calls.
    pub(super) fn home_block(&mut self) -> BlockSource {
        let home = self.outer_frame(self.code().depth());
        self.block_of(home)
    }

    pub(super) fn is_named(&self, index: usize, register: Register) -> bool {
        (SPECIALS..self.state.frames[index].info.code.body().first_temporary()).contains(&register)
    }

    /// The index of the frame, if it has this register as an SSA value.
    fn holder(&self, frame: FrameRef, register: Register) -> Option<usize> {
        let FrameRef::Inlined(index) = frame else { return None };
        (!self.state.frames[index].is_in_memory || !self.is_named(index, register)).then_some(index)
    }

    pub(super) fn local(&mut self, frame: FrameRef, register: Register) -> Id {
        if let Some(index) = self.holder(frame, register) {
            return self.resolve(self.state.frames[index].registers[usize::from(register)]);
        }
        let address = self.frame_address(frame);
        let current = self.current(address);
        if let Some(&mut value) = self.deferred_value((current, register)) {
            return value;
        }
        let value = self.get_value(Field::Local(register), current);
        self.typed(value, Type::ANY)
    }

    pub(super) fn set_local(&mut self, frame: FrameRef, register: Register, value: Id) {
        // DEAD is nil too, but a register that holds it would not survive a merge.
        let value = if value == DEAD { self.constant(Value::NIL) } else { value };
        if let Some(index) = self.holder(frame, register) {
            return self.state.frames[index].registers[usize::from(register)] = value;
        }
        // Making a closure may move this very frame.
        let value = if self.form_of(value).is_some() { self.tagged(value) } else { value };
        let address = self.frame_address(frame);
        let current = self.current(address);
        self.defer_store((current, register), self.resolve(value));
        // The room of an inlined frame may have another use by the time that the store is made.
        if matches!(frame, FrameRef::Inlined(1..)) || !self.has(Pass::Loads) {
            self.flush_stores(|place| place == (current, register));
        }
    }

    pub(super) fn get(&mut self, operand: Register) -> Id {
        if operand & LITERAL == 0 { self.local(self.here(), operand) } else { self.literal((operand ^ LITERAL).into()) }
    }

    pub(super) fn literal(&mut self, index: u32) -> Id {
        self.constant(self.profile().literals[index as usize])
    }

    pub(super) fn window(&mut self, first: Register, count: u16) -> Vec<Id> {
        (first..first + count).map(|register| self.get(register)).collect()
    }

    /// Drops the registers that are not needed once the present instruction has begun its call.
    pub(super) fn keep_live_during_call(&mut self) {
        let exposes_locals = flow::exposes_locals(self.profile(), self.frame().pc);
        let (flow, pc) = (self.frame().info.flow.clone(), self.frame().pc);
        self.drop_registers(|register| !flow.is_live_during(pc, register, exposes_locals));
    }

    /// Writes a frame, with all that it refers to, for a call to see. Adds those that were not in memory to `written`.
    pub(super) fn expose(&mut self, frame: FrameRef, written: &mut Vec<usize>) -> Id {
        let address = self.frame_address(frame);
        let FrameRef::Inlined(index) = frame else { return address };
        self.allocate_closures_seen_from(index);
        if std::mem::replace(&mut self.state.frames[index].is_in_memory, true) {
            return address;
        }
        written.push(index);
        let info = self.state.frames[index].info.clone();
        if !self.is_interpreters(index) {
            let Origin { parent, block, context, header, .. } = info.origin;
            let fields = [
                (frame::HEADER, self.with_word(Arithmetic::Or, header, abi::Frame::LOCALS_ONLY.into())),
                (frame::PARENT, parent.map_or(self.word(0), |parent| self.expose(parent, written))),
                (frame::BLOCK, self.block_address(block, written)),
                (frame::CODE, self.pointer(info.code)),
                (frame::CONTEXT, context),
            ];
            fields.into_iter().for_each(|(offset, value)| self.initialize(address, offset, value));
        }
        for register in 0..info.code.body().first_temporary() {
            let value = match self.state.frames[index].registers[usize::from(register)] {
                // The interpreter's frame has its specials, and holds on to what its dead locals had.
                DEAD if self.is_interpreters(index) => continue,
                DEAD if register == SPECIALS => self.load_specials(index),
                value => self.tagged(value),
            };
            self.emit(Op::Set(Field::Local(register)), Rep::None, &[address, value]);
        }
        address
    }

    pub(super) fn move_to_memory(&mut self, index: usize) {
        let mut written = Vec::new();
        self.expose(FrameRef::Inlined(index), &mut written);
        written.into_iter().for_each(|index| self.leave_in_memory(index));
    }

    pub(super) fn leave_in_memory(&mut self, index: usize) {
        let frame = &mut self.state.frames[index];
        frame.registers[SPECIALS.into()..frame.info.code.body().first_temporary().into()].fill(DEAD);
        self.state.snapshot = None;
    }

    /// Makes the locals of a frame that was written, and has not moved, SSA values again.
    pub(super) fn take_back(&mut self, index: usize) {
        let (info, address) = (self.state.frames[index].info.clone(), self.frame_address(FrameRef::Inlined(index)));
        if !self.is_interpreters(index) {
            let specials = self.get_value(Field::Raw(Width::I64, register_offset(SPECIALS)), address);
            self.store_specials(index, specials);
        }
        for &register in &info.flow.assigned_by_blocks {
            let value = self.get_value(Field::Raw(Width::I64, register_offset(register)), address);
            self.state.frames[index].registers[usize::from(register)] = self.typed(value, Type::ANY);
        }
        self.state.frames[index].is_in_memory = false;
    }
}

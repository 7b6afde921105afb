//! Logical frames: the outermost, and one for each inlined call.
//!
//! Locals are SSA values. A frame is written to the stack only around a call that may look at it. Where that call is
//! known to move it to the heap, the frame stays in memory, and its locals are loads and stores from then on.

use std::mem::offset_of;
use std::rc::Rc;

use lazuli_interp::bytecode::{BodyKind, FIRST_LOCAL, LITERAL, Register, SELF, SPECIALS};
use lazuli_interp::frame::{self, Callee, FrameData};
use lazuli_interp::heap::NATIVE_DATA_OFFSET;
use lazuli_interp::{Code, Value};

use super::blocks::BlockSource;
use super::loops::name_of;
use super::state::Memory;
use super::types::Type;
use super::{Builder, DEAD};
use crate::Pass;
use crate::flow::{self, Flow};
use crate::ir::{Id, Op, Purpose, Rep, Reservation, Width};
use crate::unit::{BLOCK_OFFSET, CALLEE_OFFSET, Keys, LoopHead};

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
    pub header: Id,
}

pub struct Info {
    pub code: Code,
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

pub const FORWARD_OFFSET: usize = offset_of!(FrameData, forward);

const SCRATCH_BYTES: u32 = 16 * Keys::MOST as u32;

pub fn callee_offset(field: usize) -> usize {
    NATIVE_DATA_OFFSET + field
}

pub fn register_offset(register: Register) -> i32 {
    size_of::<FrameData>() as i32 + 8 * i32::from(register)
}

impl Builder<'_> {
    fn argument(&mut self, index: u8, rep: Rep) -> Id {
        self.floating(Op::Argument(index), rep, if rep == Rep::Tagged { Type::VALUE } else { Type::ANY })
    }

    pub(super) fn area(&mut self, offset: u32) -> Id {
        self.floating(Op::Area(offset), Rep::Word, Type::ANY)
    }

    pub(super) fn scratch_area(&mut self) -> Id {
        let graph = &mut self.built.graph;
        let offset = *self.scratch.get_or_insert_with(|| (graph.area_bytes, graph.area_bytes += SCRATCH_BYTES).0);
        self.area(offset)
    }

    pub(super) fn fixed_word(&mut self, base: Id, offset: usize) -> Id {
        self.load(Memory::Fixed, Width::Word, Rep::Word, base, offset)
    }

    /// What a block that is only known by its address gives its frame, and its `self`.
    pub(super) fn origin_in(&mut self, callee: Id, code: Code, block: BlockSource) -> (Origin, Id) {
        let [parent, context, header] =
            [offset_of!(Callee, parent), offset_of!(Callee, context), offset_of!(Callee, frame_header)]
                .map(|field| self.fixed_word(callee, callee_offset(field)));
        let this = self.load(Memory::Fixed, Width::Word, Rep::Tagged, callee, callee_offset(offset_of!(Callee, this)));
        (Origin { parent: code.parent.map(|_| FrameRef::Pointer(parent)), block, context, header }, this)
    }

    pub(super) fn method_origin(&mut self, method: Id, block: BlockSource) -> Origin {
        Origin { parent: None, block, context: method, header: self.word(frame::Frame::PLAIN) }
    }

    pub(super) fn start_outermost_frame(&mut self) {
        let (code, area) = (self.request.unit.target.code, self.area(0));
        if let Some(head) = self.request.unit.target.entry {
            return self.start_in_loop(code, head);
        }
        let (values, block, callee) =
            (self.argument(2, Rep::Word), self.argument(4, Rep::Word), self.argument(5, Rep::Word));
        self.initialize(Width::Word, area, CALLEE_OFFSET, callee);
        self.initialize(Width::Word, area, BLOCK_OFFSET, block);
        let origin = match code.body.kind {
            BodyKind::Method => self.method_origin(callee, BlockSource::Pointer(block)),
            _ => self.origin_in(callee, code, BlockSource::Pointer(block)).0,
        };
        let load = |index: usize| {
            let value = self.emit(Op::Load(Width::Word, 8 * index as i32), Rep::Tagged, &[values]);
            self.typed(value, if index < code.body.params.required.into() { Type::VALUE } else { Type::ANY })
        };
        let parameters: Vec<_> = (0..code.body.params.count()).map(load).collect();
        let this = self.argument(1, Rep::Tagged);
        self.push_frame(code, origin, this, &parameters);
        self.start_counting_rounds();
        self.borrow_arguments();
    }

    /// The interpreter's frame serves as this one's place in memory.
    fn start_in_loop(&mut self, code: Code, head: LoopHead) {
        let (given, area) = (self.argument(1, Rep::Word), self.area(0));
        self.initialize(Width::Word, area, CALLEE_OFFSET, given);
        let current = self.current(given);
        let [parent, block, context, header] =
            [offset_of!(FrameData, parent), offset_of!(FrameData, block), offset_of!(FrameData, context), 0]
                .map(|offset| self.fixed_word(current, offset));
        if let Some(block_code) = head.block {
            self.learn_block_code(block, block_code);
        }
        let origin = match code.body.kind {
            BodyKind::Method => self.method_origin(context, BlockSource::Pointer(block)),
            _ => {
                let lambda = self.with_word(crate::ir::Arithmetic::And, header, frame::Frame::LAMBDA.into());
                let header = self.with_word(crate::ir::Arithmetic::Or, lambda, frame::Frame::PLAIN as i64);
                Origin {
                    parent: code.parent.map(|_| FrameRef::Pointer(parent)),
                    block: BlockSource::Pointer(block),
                    context,
                    header,
                }
            }
        };
        self.push_frame(code, origin, DEAD, &[]);
        for register in 0..code.register_count {
            let is_needed = self.frame().info.flow.is_live_before(head.pc, register)
                && !(head.is_kept && self.is_named(0, register));
            let value =
                is_needed.then(|| self.emit(Op::Load(Width::Word, register_offset(register)), Rep::Tagged, &[current]));
            self.frame_mut().registers[usize::from(register)] =
                value.map_or(DEAD, |value| self.typed(value, Type::ANY));
        }
        (self.frame_mut().pc, self.frame_mut().is_in_memory) = (head.pc, head.is_kept);
    }

    pub(super) fn push_frame(&mut self, code: Code, origin: Origin, this: Id, parameters: &[Id]) {
        let laps = self.walks.last().map(|walk| walk.laps);
        let name = name_of((self.state.frames.last().map(|caller| (caller.info.name, caller.pc)), laps, code.value()));
        let (reservation, specials) = (self.reserve(Purpose::Frame), self.reserve(Purpose::Specials));
        let info = Info { code, flow: self.flow_of(code), name, origin, reservation, specials };
        let mut registers =
            Registers(std::iter::repeat_n(self.constant(Value::NIL), code.register_count.into()).collect());
        registers[usize::from(SELF)] = this;
        registers[usize::from(SPECIALS)] = DEAD;
        registers[FIRST_LOCAL.into()..][..parameters.len()].copy_from_slice(parameters);
        self.state.frames.push(Frame { info: Rc::new(info), pc: 0, registers, is_in_memory: false, passes: None });
    }

    pub(super) fn reserve(&mut self, purpose: Purpose) -> u32 {
        let reservation = self.built.graph.reservations.len() as u32;
        self.built.graph.reservations.push(Reservation { offset: None, purpose });
        self.emit(Op::Prepare(reservation), Rep::None, &[]);
        reservation
    }

    pub(super) fn reserved_offset(&mut self, reservation: u32, bytes: usize) -> u32 {
        let graph = &mut self.built.graph;
        *graph.reservations[reservation as usize].offset.get_or_insert_with(|| {
            graph.area_bytes += bytes as u32;
            graph.area_bytes - bytes as u32
        })
    }

    pub(super) fn is_interpreters(&self, index: usize) -> bool {
        index == 0 && self.request.unit.target.entry.is_some()
    }

    /// Where in the area a pointer to the frame is.
    pub(super) fn frame_cell(&mut self, index: usize) -> u32 {
        if self.is_interpreters(index) {
            return CALLEE_OFFSET;
        }
        let info = self.state.frames[index].info.clone();
        self.reserved_offset(info.reservation, register_offset(info.code.body.first_temporary()) as usize)
            + FORWARD_OFFSET as u32
    }

    /// The frame's place on the stack. Only its `forward` is valid until it has been written.
    pub(super) fn frame_address(&mut self, frame: FrameRef) -> Id {
        match frame {
            FrameRef::Pointer(address) => address,
            FrameRef::Inlined(index) if self.is_interpreters(index) => self.argument(1, Rep::Word),
            FrameRef::Inlined(index) => {
                let offset = self.frame_cell(index) - FORWARD_OFFSET as u32;
                self.area(offset)
            }
        }
    }

    pub(super) fn current(&mut self, frame: Id) -> Id {
        self.load(Memory::Forward, Width::Word, Rep::Word, frame, FORWARD_OFFSET)
    }

    pub(super) fn here(&self) -> FrameRef {
        FrameRef::Inlined(self.state.frames.len() - 1)
    }

    pub(super) fn outer_frame(&mut self, depth: usize) -> FrameRef {
        (0..depth).fold(self.here(), |frame, _| match frame {
            FrameRef::Inlined(index) => self.state.frames[index].info.origin.parent.unwrap_or(frame),
            FrameRef::Pointer(address) => {
                let current = self.current(address);
                FrameRef::Pointer(self.fixed_word(current, offset_of!(FrameData, parent)))
            }
        })
    }

    pub(super) fn block_of(&mut self, frame: FrameRef) -> BlockSource {
        match frame {
            FrameRef::Inlined(index) => self.state.frames[index].info.origin.block,
            FrameRef::Pointer(address) => {
                let current = self.current(address);
                BlockSource::Pointer(self.fixed_word(current, offset_of!(FrameData, block)))
            }
        }
    }

    /// The block that `yield` calls.
    pub(super) fn home_block(&mut self) -> BlockSource {
        let home = self.outer_frame(self.code().enclosing().count() - 1);
        self.block_of(home)
    }

    pub(super) fn is_named(&self, index: usize, register: Register) -> bool {
        (SPECIALS..self.state.frames[index].info.code.body.first_temporary()).contains(&register)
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
        if let Some(&mut owed) = self.owed_to((current, register)) {
            return owed;
        }
        let nodes = self.types.len();
        let value = self.load(Memory::Local(register), Width::Word, Rep::Tagged, current, register_offset(register));
        if self.types.len() > nodes { self.typed(value, Type::ANY) } else { value }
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
        self.owe((current, register), self.resolve(value));
        // The room of an inlined frame may have another use by the time that a debt is paid.
        if matches!(frame, FrameRef::Inlined(1..)) || !self.has(Pass::Loads) {
            self.settle(|place| place == (current, register));
        }
    }

    pub(super) fn get(&mut self, operand: Register) -> Id {
        if operand & LITERAL == 0 { self.local(self.here(), operand) } else { self.literal((operand ^ LITERAL).into()) }
    }

    pub(super) fn literal(&mut self, index: u32) -> Id {
        self.constant(self.code().link(self.cx).literals[index as usize])
    }

    pub(super) fn window(&mut self, first: Register, count: u16) -> Vec<Id> {
        (first..first + count).map(|register| self.get(register)).collect()
    }

    /// Drops the registers that are not needed once the present instruction has begun its call.
    pub(super) fn keep_live_during_call(&mut self) {
        let exposes_locals = flow::exposes_locals(self.cx, self.code(), self.frame().pc);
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
            let Origin { parent, block, context, header } = info.origin;
            let fields = [
                (0, self.with_word(crate::ir::Arithmetic::Or, header, frame::Frame::LOCALS_ONLY.into())),
                (offset_of!(FrameData, parent), parent.map_or(self.word(0), |parent| self.expose(parent, written))),
                (offset_of!(FrameData, block), self.block_address(block, written)),
                (offset_of!(FrameData, code), self.word(info.code.value().bits())),
                (offset_of!(FrameData, context), context),
            ];
            fields.into_iter().for_each(|(offset, value)| self.initialize(Width::Word, address, offset, value));
        }
        for register in 0..info.code.body.first_temporary() {
            let value = match self.state.frames[index].registers[usize::from(register)] {
                // The interpreter's frame has its specials, and holds on to what its dead locals had.
                DEAD if self.is_interpreters(index) => continue,
                DEAD if register == SPECIALS => self.load_specials(index),
                value => self.tagged(value),
            };
            self.initialize(Width::Word, address, register_offset(register), value);
        }
        self.state.computed.retain(|_, (_, memory)| !matches!(memory, Memory::Local(_)));
        address
    }

    pub(super) fn move_to_memory(&mut self, index: usize) {
        let mut written = Vec::new();
        self.expose(FrameRef::Inlined(index), &mut written);
        written.into_iter().for_each(|index| self.leave_in_memory(index));
    }

    pub(super) fn leave_in_memory(&mut self, index: usize) {
        let frame = &mut self.state.frames[index];
        frame.registers[SPECIALS.into()..frame.info.code.body.first_temporary().into()].fill(DEAD);
        self.state.snapshot = None;
    }

    /// Makes the locals of a frame that was written, and has not moved, SSA values again.
    pub(super) fn take_back(&mut self, index: usize) {
        let (info, address) = (self.state.frames[index].info.clone(), self.frame_address(FrameRef::Inlined(index)));
        if !self.is_interpreters(index) {
            let specials = self.emit(Op::Load(Width::Word, register_offset(SPECIALS)), Rep::Tagged, &[address]);
            self.store_specials(index, specials);
        }
        for &register in &info.flow.assigned_by_blocks {
            let value = self.emit(Op::Load(Width::Word, register_offset(register)), Rep::Tagged, &[address]);
            self.state.frames[index].registers[usize::from(register)] = self.typed(value, Type::ANY);
        }
        self.state.frames[index].is_in_memory = false;
    }

    /// The newest of this compilation's frames that is the program's own.
    pub(super) fn visible_caller(&self) -> Option<usize> {
        self.state.frames.iter().rposition(|frame| !frame.info.code.body.is_hidden())
    }
}

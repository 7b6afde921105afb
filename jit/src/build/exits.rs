//! Leaving the fast path: guards and their snapshots, slow paths, calls that may run Ruby, and unwinding.

use std::mem::offset_of;

use lazuli_interp::bytecode::seen;
use lazuli_interp::frame::Record;
use lazuli_interp::tier::{CompiledSite, InlinedFrame};
use lazuli_interp::{Code, Method, Value};
use rustc_hash::FxHashMap;

use super::blocks::BlockSource;
use super::frames::{FORWARD_OFFSET, FrameRef};
use super::state::State;
use super::types::Type;
use super::{BLAME_FOR_SLOW_PATH, Builder, Caution, DEAD};
use crate::ir::{End, Id, Op, Relation, Rep, Width};
use crate::runtime;
use crate::unit::{Exit, Form, Reason, Saved, SavedFrame, SavedOrigin, Snapshot, Source};

/// The builtin that a call's saved PC stands for.
#[derive(Clone, Copy)]
pub enum Callee {
    None,
    Builtin(Method),
    /// The dispatcher notes it in the record.
    Dynamic,
}

#[derive(Default)]
struct Capture {
    values: Vec<Id>,
    objects: Vec<(Form, Vec<Source>)>,
    sources: FxHashMap<Id, Source>,
}

impl Builder<'_> {
    /// The instruction that answers for a guess. A builtin that is written in Ruby has many callers, so each answers for itself.
    fn place(&self) -> (Code, u32) {
        let frame = self.visible_caller().map_or(self.frame(), |index| &self.state.frames[index]);
        (frame.info.code, frame.pc)
    }

    /// Whether guesses here have a slow path instead of an exit.
    pub(super) fn is_careful(&self) -> bool {
        self.request.caution == Caution::GuessNothing
            || self.request.blame.get(&self.place()).is_some_and(|&it| it >= BLAME_FOR_SLOW_PATH)
    }

    /// Whether a path that has never run may be left to the interpreter.
    pub(super) fn skips_unseen(&self) -> bool {
        self.request.caution == Caution::Normal
    }

    fn capture(&self, capture: &mut Capture, id: Id) -> Source {
        let id = self.resolve(id);
        if let Some(&known) = capture.sources.get(&id) {
            return known;
        }
        let node = self.node(id);
        let source = match (self.form_of(id), self.constant_of(id).filter(|_| node.rep != Rep::Word), node.op) {
            (Some((form, fields)), ..) => {
                let index = capture.objects.len();
                capture.objects.push((form, Vec::new()));
                capture.sources.insert(id, Source::Object(index as u32));
                capture.objects[index].1 = fields.iter().map(|&field| self.capture(capture, field)).collect();
                Source::Object(index as u32)
            }
            (_, Some(value), _) => Source::Constant(value.bits()),
            (_, _, Op::Constant(bits)) if node.rep == Rep::Word => Source::Constant(bits),
            _ => {
                capture.values.push(id);
                Source::Saved(capture.values.len() as u32 - 1, node.rep)
            }
        };
        capture.sources.insert(id, source);
        source
    }

    /// With an outcome, the present instruction has run, and its dead registers have been dropped.
    fn new_snapshot(&mut self, outcome: Option<Id>) -> u32 {
        let (mut capture, mut frames) = (Capture::default(), Vec::new());
        for (index, frame) in self.state.frames.iter().enumerate() {
            let is_at_start = outcome.is_none() && index + 1 == self.state.frames.len();
            let is_live = |register| !is_at_start || frame.info.flow.is_live_before(frame.pc, register);
            let is_held = |&(register, &id): &(u16, &Id)| {
                id != DEAD && is_live(register) && !(frame.is_in_memory && self.is_named(index, register))
            };
            let registers = (0..)
                .zip(&frame.registers)
                .filter(is_held)
                .map(|(register, &id)| (register, self.capture(&mut capture, id)))
                .collect();
            let origin = (index > 0).then(|| self.saved_origin(&mut capture, index));
            let (code, reservation, passes) =
                (frame.info.code, frame.info.reservation, frame.passes.filter(|_| !is_at_start));
            frames.push(SavedFrame {
                code,
                pc: frame.pc,
                registers,
                origin,
                reservation,
                is_in_memory: frame.is_in_memory,
                passes,
            });
        }
        let outcome = outcome.map(|id| self.capture(&mut capture, id));
        self.built.tables.snapshots.push(Snapshot { frames, objects: capture.objects, outcome });
        self.built.graph.snapshots.push(capture.values);
        self.built.graph.snapshots.len() as u32 - 1
    }

    fn saved_origin(&self, capture: &mut Capture, index: usize) -> SavedOrigin {
        let origin = self.state.frames[index].info.origin;
        let parent = match origin.parent {
            None => Saved::Pointer(Source::Constant(0)),
            Some(FrameRef::Inlined(index)) => Saved::Inlined(index),
            Some(FrameRef::Pointer(id)) => Saved::Pointer(self.capture(capture, id)),
        };
        let block = match origin.block {
            BlockSource::None => Saved::Pointer(Source::Constant(0)),
            BlockSource::Literal(index) => Saved::Inlined(index),
            given if given == self.state.frames[0].info.origin.block => Saved::Given,
            BlockSource::Pointer(id) => Saved::Pointer(self.capture(capture, id)),
        };
        SavedOrigin {
            context: self.capture(capture, origin.context),
            header: self.capture(capture, origin.header),
            parent,
            block,
        }
    }

    fn new_exit(&mut self, snapshot: u32, reason: Reason) -> u32 {
        let (place, exits) = (self.place(), &mut self.built.tables.exits);
        if exits.last().is_none_or(|last| (last.snapshot, last.reason, last.place) != (snapshot, reason, place)) {
            exits.push(Exit { snapshot, reason, place, is_taken: false.into() });
            self.built.graph.exits.push(snapshot);
        }
        exits.len() as u32 - 1
    }

    /// The point that exits go back to until the next side effect. The present instruction must have had none.
    pub(super) fn snapshot(&mut self) -> u32 {
        let (snapshot, depth) =
            self.state.snapshot.unwrap_or_else(|| (self.new_snapshot(None), self.state.frames.len()));
        self.state.snapshot = Some((snapshot, depth));
        snapshot
    }

    pub(super) fn exit_here(&mut self, reason: Reason) -> u32 {
        let snapshot = self.snapshot();
        self.new_exit(snapshot, reason)
    }

    pub(super) fn exit(&mut self, reason: Reason) -> Id {
        if self.is_alive() {
            let exit = self.exit_here(reason);
            self.end_block(End::Exit(exit));
        }
        DEAD
    }

    fn guard(&mut self, test: Id, exit: u32) {
        let guard = self.emit(Op::Guard, Rep::None, &[test]);
        self.built.graph.nodes[guard.0 as usize].exit = Some(exit);
        self.learn(test, true);
    }

    /// Goes on only if `test` is true: otherwise to the slow path, or to the interpreter if there is none.
    pub(super) fn check(&mut self, test: Id, reason: Reason) {
        match self.truth_of(test) {
            _ if !self.is_alive() => {}
            Some(true) => {}
            _ if self.misses.is_some() => {
                let missed = self.branch(test, false);
                self.misses.get_or_insert_default().push(missed);
            }
            Some(false) => _ = self.exit(reason),
            None => {
                let exit = self.exit_here(reason);
                self.guard(test, exit);
            }
        }
    }

    /// Runs `work` with its checks as branches, and gives the states in which one failed.
    fn catching<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<State>) {
        let outer = self.misses.replace(Vec::new());
        let result = work(self);
        (result, std::mem::replace(&mut self.misses, outer).unwrap_or_default())
    }

    fn go_on_after(&mut self, missed: Vec<State>) {
        self.join(missed.into_iter().map(|state| (state, DEAD)).collect());
    }

    /// `fast`, whose failed checks lead to `slow` if the place is careful or `expects_misses`. No operand is virtual then.
    pub(super) fn attempt(
        &mut self,
        operands: &[Id],
        expects_misses: bool,
        fast: impl FnOnce(&mut Self) -> Id,
        slow: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        if !expects_misses && !self.is_careful() {
            return fast(self);
        }
        let virtual_operands: Vec<_> = operands.iter().filter(|&&id| self.form_of(id).is_some()).collect();
        virtual_operands.into_iter().for_each(|&id| _ = self.tagged(id));
        let (value, missed) = self.catching(fast);
        let done = vec![(self.take_state(), value)];
        self.go_on_after(missed);
        self.state.is_cold |= !expects_misses;
        let value = if self.is_alive() { slow(self) } else { DEAD };
        self.join_with(value, done)
    }

    /// Runs `each` for the first of `cases` that passes `require`. If none does: `other`, or an exit if they are complete.
    pub(super) fn cases<T: Copy>(
        &mut self,
        cases: &[T],
        is_complete: bool,
        mut require: impl FnMut(&mut Self, T),
        mut each: impl FnMut(&mut Self, T) -> Id,
        other: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let (is_complete, mut done) = (is_complete && !self.is_careful(), Vec::new());
        if cases.is_empty() && is_complete && self.skips_unseen() {
            return self.exit(Reason::Unseen);
        }
        for (index, &case) in cases.iter().enumerate() {
            let is_last = is_complete && index + 1 == cases.len();
            let missed =
                if is_last { (require(self, case), Vec::new()).1 } else { self.catching(|this| require(this, case)).1 };
            let value = if self.is_alive() { each(self, case) } else { DEAD };
            done.push((self.take_state(), value));
            self.go_on_after(missed);
        }
        let value = if self.is_alive() { other(self) } else { DEAD };
        self.join_with(value, done)
    }

    pub(super) fn call_runtime(
        &mut self,
        callee: Callee,
        written: Vec<usize>,
        function: *const (),
        arguments: &[Id],
    ) -> Id {
        let target = self.word(function as usize);
        self.call_out(callee, written, target, arguments)
    }

    /// A call that may run Ruby or throw, and that ends the present instruction. `written` comes from `expose`.
    pub(super) fn call_out(&mut self, callee: Callee, written: Vec<usize>, target: Id, arguments: &[Id]) -> Id {
        if !self.is_alive() {
            return DEAD;
        }
        self.keep_live_during_call();
        self.save_pc(callee);
        let cx = self.floating(Op::Argument(0), Rep::Word, Type::ANY);
        let result = self.emit(Op::Call, Rep::Tagged, &[&[target, cx], arguments].concat());
        self.changed(|_| true);
        if !self.state.is_cold {
            self.last_call = self.types.len();
        }
        let taken_back = self.frames_to_take_back(written);
        let (snapshot, thrown) = (self.new_snapshot(Some(result)), self.word(Value::THROWN.bits()));
        let has_thrown = self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[result, thrown]);
        let has_returned = self.not(has_thrown);
        let throwing = self.branch(has_returned, true);
        self.aside(throwing, |this| this.after_throw(snapshot, &taken_back));
        self.after_return(snapshot, &taken_back);
        result
    }

    /// The lazy frame: one constant, from which the frames of the inlined calls and of the builtin can be made.
    fn save_pc(&mut self, callee: Callee) {
        let count = self.state.frames.len();
        let describe = |index: usize| {
            let frame_offset = self.state.frames[index].is_in_memory.then(|| self.frame_cell(index));
            InlinedFrame { code: self.state.frames[index].info.code, pc: self.state.frames[index].pc, frame_offset }
        };
        let frames = (0..count).map(describe).collect();
        let builtin = if let Callee::Builtin(method) = callee { Some(method) } else { None };
        let site = Box::new(CompiledSite { frames, builtin, stores_callee: matches!(callee, Callee::Dynamic) });
        let (record, saved) = (self.area(0), self.word(std::ptr::from_ref(&*site) as usize | Record::COMPILED));
        self.initialize(Width::Word, record, offset_of!(Record, site), saved);
        if site.stores_callee {
            let none = self.word(0);
            self.initialize(Width::Word, record, offset_of!(Record, callee), none);
        }
        self.built.tables.sites.push(site);
        self.built.graph.has_record = true;
    }

    /// A frame of code that has been kept before stays in memory, and so does all that it refers to.
    fn frames_to_take_back(&mut self, mut written: Vec<usize>) -> Vec<usize> {
        written.sort_unstable();
        let (mut stays, mut taken_back) = (vec![false; self.state.frames.len()], Vec::new());
        for &index in written.iter().rev() {
            let info = self.state.frames[index].info.clone();
            if stays[index] || info.code.profile.keeps_frame.get() || self.request.caution == Caution::GuessNothing {
                if let Some(FrameRef::Inlined(parent)) = info.origin.parent {
                    stays[parent] = true;
                }
                if let BlockSource::Literal(owner) = info.origin.block {
                    stays[owner] = true;
                }
                self.leave_in_memory(index);
            } else {
                taken_back.push(index);
            }
        }
        taken_back
    }

    fn after_return(&mut self, snapshot: u32, taken_back: &[usize]) {
        let flag = self.address(&self.request.unit.is_invalid);
        let is_invalid = self.emit(Op::Load(Width::Byte, 0), Rep::Word, &[flag]);
        let (is_valid, exit) = (self.equals_word(is_invalid, 0), self.new_exit(snapshot, Reason::Passing));
        self.guard(is_valid, exit);
        for &index in taken_back {
            let address = self.frame_address(FrameRef::Inlined(index));
            let forward = self.emit(Op::Load(Width::Word, FORWARD_OFFSET as i32), Rep::Word, &[address]);
            let (has_stayed, exit) =
                (self.compare(Relation::Equal, forward, address), self.new_exit(snapshot, Reason::Unseen));
            self.guard(has_stayed, exit);
        }
        taken_back.iter().for_each(|&index| self.take_back(index));
    }

    pub(super) fn handler_of(&self, index: usize) -> Option<u32> {
        let frame = &self.state.frames[index];
        Some(frame.info.code.body.handlers[frame.pc as usize]).filter(|&handler| handler != 0)
    }

    fn is_compiled(&self, index: usize, handler: u32) -> bool {
        self.state.frames[index].info.code.op(handler).seen & seen::TAKEN != 0 || !self.skips_unseen()
    }

    /// Whether a `break` or `return` may be heading for this frame, as far as its code tells.
    pub(super) fn may_land_in(&self, index: usize) -> bool {
        let frame = &self.state.frames[index];
        frame.info.code.body.has_far_return
            || frame.info.code.body.has_break
            || frame.passes.is_some_and(|(block, _)| block.body.has_break)
    }

    fn after_throw(&mut self, snapshot: u32, taken_back: &[usize]) {
        let is_visible: Vec<_> = self.state.frames.iter().map(|frame| frame.is_in_memory).collect();
        let handler = (0..is_visible.len()).rev().find_map(|index| Some((index, self.handler_of(index)?)));
        let passed = handler.map_or(0, |(index, _)| index)..is_visible.len();
        let may_land = passed.clone().any(|index| is_visible[index] && self.may_land_in(index));
        if may_land || handler.is_some_and(|(index, handler)| self.is_compiled(index, handler)) {
            self.after_return(snapshot, taken_back);
            self.unwind(&is_visible);
        } else if handler.is_some() || is_visible.contains(&true) {
            let exit = self.new_exit(snapshot, if handler.is_some() { Reason::Unseen } else { Reason::Passing });
            self.end_block(End::Exit(exit));
        } else {
            let thrown = self.constant(Value::THROWN);
            self.end_block(End::Return(thrown));
        }
    }

    /// Follows what has been thrown through the frames. A jump can only be heading for one that `is_visible`.
    pub(super) fn unwind(&mut self, is_visible: &[bool]) {
        let thrown = self.constant(Value::THROWN);
        for index in (0..self.state.frames.len()).rev() {
            self.state.frames.truncate(index + 1);
            self.state.snapshot = None;
            if let Some((block, _)) = self.frame().passes.filter(|(block, _)| is_visible[index] && block.body.has_break)
            {
                self.land_jump(index, Some(block), |this, value| this.break_to(index, value));
            }
            match self.handler_of(index) {
                Some(handler) if self.is_compiled(index, handler) => {
                    let state = self.take_state();
                    return self.walks[index].pending.entry(handler).or_default().push(state);
                }
                Some(_) => {
                    let snapshot = self.new_snapshot(Some(thrown));
                    let exit = self.new_exit(snapshot, Reason::Unseen);
                    return self.end_block(End::Exit(exit));
                }
                None if is_visible[index] => self.land_jump(index, None, |this, value| this.return_from(index, value)),
                None => {}
            }
        }
        self.end_block(End::Return(thrown));
    }

    fn land_jump(&mut self, index: usize, block: Option<Code>, landed: impl FnOnce(&mut Self, Id)) {
        let arguments =
            [self.frame_address(FrameRef::Inlined(index)), self.word(block.map_or(0, |code| code.value().bits()))];
        let (value, thrown) = (self.call_leaf(runtime::land_jump as _, &arguments), self.word(Value::THROWN.bits()));
        let goes_on = self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[value, thrown]);
        let arrived = self.branch(goes_on, false);
        self.aside(arrived, |this| landed(this, value));
    }

    /// Takes the state away, with only its first `count` frames.
    fn take_outer(&mut self, count: usize) -> State {
        let mut state = self.take_state();
        state.frames.truncate(count);
        state.snapshot = state.snapshot.filter(|&(_, depth)| depth <= count);
        state
    }

    /// Ends the call that a frame is in.
    pub(super) fn break_to(&mut self, index: usize, value: Id) {
        let state = self.take_outer(index + 1);
        self.walks[index].breaks.push((state, value));
    }

    pub(super) fn return_from(&mut self, index: usize, value: Id) {
        if index == 0 {
            let value = self.tagged(value);
            return self.end_block(End::Return(value));
        }
        let state = self.take_outer(index);
        self.walks[index].returns.push((state, value));
    }
}

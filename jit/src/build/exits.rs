//! Leaving the fast path: guards and their snapshots, slow paths, and calls that may run Ruby.

use std::mem::offset_of;

use lazuli_interp::bytecode::seen;
use lazuli_interp::frame::Record;
use lazuli_interp::tier::{CompiledSite, InlinedFrame, InlinedHome};
use lazuli_interp::{Code, Method, Value};

use super::blocks::BlockSource;
use super::debts::Debt;
use super::frames::{FORWARD_OFFSET, FrameRef};
use super::state::State;
use super::{Builder, Caution, DEAD};
use crate::history::Dossier;
use crate::ir::{End, Id, Op, Relation, Rep, Width};
use crate::runtime::Function;
use crate::stats::Topic;
use crate::unit::{
    BLAME_FOR_SLOW_PATH, Exit, Reason, Saved, SavedFrame, SavedObject, SavedOrigin, Snapshot, Source, Unit,
};

/// The builtin that a call's saved PC stands for.
#[derive(Clone, Copy)]
pub enum Callee {
    None,
    /// The program's own code, which has a frame for whatever it calls.
    Script,
    Builtin(Method),
    /// The dispatcher notes it in the record.
    Dynamic,
}

#[derive(Default)]
struct Capture {
    values: Vec<Id>,
    objects: Vec<SavedObject>,
    /// The node of each object.
    virtuals: Vec<Id>,
}

impl Builder<'_> {
    /// The instruction that answers for a guess. A builtin that is written in Ruby has many callers, so each answers for itself.
    pub(super) fn place(&self) -> (Code, u32) {
        let frame = self.visible_caller().map_or(self.frame(), |index| &self.state.frames[index]);
        (frame.info.code, frame.pc)
    }

    /// Whether guesses here have a slow path instead of an exit.
    pub(super) fn is_careful(&self) -> bool {
        let (code, pc) = self.place();
        let blame = Dossier::existing(code).and_then(|dossier| dossier.blame.borrow().get(&pc).copied());
        self.request.caution == Caution::GuessNothing || blame >= Some(BLAME_FOR_SLOW_PATH)
    }

    /// Whether a path that has never run may be left to the interpreter.
    pub(super) fn skips_unseen(&self) -> bool {
        self.request.caution == Caution::Normal
    }

    fn capture(&self, capture: &mut Capture, id: Id) -> Source {
        let id = self.resolve(id);
        let node = self.node(id);
        if let Some((form, fields)) = self.form_of(id) {
            if let Some(index) = capture.virtuals.iter().position(|&known| known == id) {
                return Source::Object(index as u32);
            }
            let (index, loan) = (capture.objects.len(), self.address_word_of(id));
            let loan = loan.map(|(values, word)| (self.capture(capture, values), word));
            capture.virtuals.push(id);
            capture.objects.push(SavedObject { form, fields: Box::default(), loan });
            capture.objects[index].fields = fields.iter().map(|&field| self.capture(capture, field)).collect();
            return Source::Object(index as u32);
        }
        match (node.op, node.rep) {
            (Op::Constant(bits), Rep::Word | Rep::Tagged) => Source::Constant(bits),
            _ if let Some(value) = self.constant_of(id).filter(|_| node.rep != Rep::Word) => {
                Source::Constant(value.bits())
            }
            _ => {
                capture.values.push(id);
                Source::Saved(id, node.rep)
            }
        }
    }

    /// With an outcome, the present instruction has run, and its dead registers have been dropped.
    fn new_snapshot(&mut self, outcome: Option<Id>) -> u32 {
        let mut capture = Capture { values: Vec::with_capacity(4 * self.state.frames.len()), ..Capture::default() };
        let (mut frames, mut held) = (Vec::with_capacity(self.state.frames.len()), Vec::with_capacity(32));
        for (index, frame) in self.state.frames.iter().enumerate() {
            let is_at_start = outcome.is_none() && index + 1 == self.state.frames.len();
            let is_live = |register| !is_at_start || frame.info.flow.is_live_before(frame.pc, register);
            let is_held = |&(register, &id): &(u16, &Id)| {
                id != DEAD
                    && (is_live(register) || self.keeps_alive(register, id))
                    && !(frame.is_in_memory && self.is_named(index, register))
            };
            let registers = (0..).zip(frame.registers.iter()).filter(is_held);
            held.extend(registers.map(|(register, &id)| (register, self.capture(&mut capture, id))));
            let registers = held.drain(..).collect();
            let origin = (index > 0).then(|| self.saved_origin(&mut capture, index));
            let (code, reservation, passes) =
                (frame.info.code, frame.info.reservation, frame.passes.filter(|_| !is_at_start));
            frames.push(SavedFrame {
                code,
                pc: frame.pc,
                registers,
                origin,
                reservation,
                specials: frame.info.specials,
                is_in_memory: frame.is_in_memory,
                passes,
            });
        }
        let outcome = outcome.map(|id| self.capture(&mut capture, id));
        let mut debt = |&Debt { place: (frame, register), value }| {
            (self.capture(&mut capture, frame), register, self.capture(&mut capture, value))
        };
        let debts = self.state.debts.iter().map(&mut debt).collect();
        self.built.tables.snapshots.push(Snapshot { frames, objects: capture.objects, debts, outcome });
        capture.values.sort_unstable();
        capture.values.dedup();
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

    /// Leaves once the present instruction has run.
    pub(super) fn exit_after(&mut self, outcome: Id, reason: Reason) {
        let snapshot = self.new_snapshot(Some(outcome));
        let exit = self.new_exit(snapshot, reason);
        self.end_block(End::Exit(exit));
    }

    /// `nodes` is the size of the loop that it ends.
    pub(super) fn poll(&mut self, nodes: usize) {
        self.is_held_back.set(true);
        let (exit, poll) = (self.exit_here(Reason::Interrupt), self.emit(Op::Poll(nodes as u32), Rep::None, &[]));
        self.built.graph.nodes[poll.0 as usize].exit = Some(exit);
    }

    fn guard(&mut self, test: Id, exit: u32) {
        let op =
            if self.built.tables.exits[exit as usize].reason == Reason::Declined { Op::Confirm } else { Op::Guard };
        let guard = self.emit(op, Rep::None, &[test]);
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
            return self.exit(Reason::Path);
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
        function: Function,
        arguments: &[Id],
    ) -> Id {
        let target = self.function_address(function.address, |_| function.name.into());
        self.call_out(callee, written, target, arguments, |_, _| {})
    }

    /// A call that may run Ruby or throw, and that ends the present instruction. `written` comes from `expose`.
    /// `settle` sees the result first, thrown or not.
    pub(super) fn call_out(
        &mut self,
        callee: Callee,
        written: Vec<usize>,
        target: Id,
        arguments: &[Id],
        settle: impl FnOnce(&mut Self, Id),
    ) -> Id {
        if !self.is_alive() {
            return DEAD;
        }
        self.settle(|_| true);
        self.keep_live_during_call();
        self.save_pc(callee);
        let result = self.call_address(target, arguments);
        self.changed(|_| true);
        if !self.state.is_cold {
            self.last_call = self.types.len();
        }
        let taken_back = self.frames_to_take_back(written);
        settle(self, result);
        let snapshot = self.new_snapshot(Some(result));
        self.after_throw(result, snapshot, &taken_back);
        self.after_return(snapshot, &taken_back);
        result
    }

    /// Goes on if the call has returned. Unwinding is compiled only where the interpreter has seen a throw.
    fn after_throw(&mut self, result: Id, snapshot: u32, taken_back: &[usize]) {
        let thrown = self.constant(Value::THROWN);
        let has_thrown = self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[result, thrown]);
        let (has_returned, frames) = (self.not(has_thrown), &self.state.frames);
        let is_visible: Vec<_> = frames.iter().map(|frame| frame.is_in_memory).collect();
        let passes_all = !is_visible.contains(&true) && (0..frames.len()).all(|it| self.handler_of(it).is_none());
        let is_seen = |(code, pc): (Code, u32)| code.op(pc).seen & seen::THROWN != 0;
        if !passes_all && self.skips_unseen() && !(is_seen((self.code(), self.frame().pc)) && is_seen(self.place())) {
            let exit = self.new_exit(snapshot, Reason::Handler);
            return self.guard(has_returned, exit);
        }
        let throwing = self.branch(has_returned, true);
        self.aside(throwing, |this| {
            if passes_all {
                return this.return_thrown();
            }
            this.after_return(snapshot, taken_back);
            this.unwind(&is_visible);
        });
    }

    /// The lazy frame: one constant, from which the frames of the inlined calls and of the builtin can be made.
    fn save_pc(&mut self, callee: Callee) {
        let homes = self.homes_during_call(callee);
        let describe = |(index, home): (usize, InlinedHome)| {
            let frame_offset = self.state.frames[index].is_in_memory.then(|| self.frame_cell(index));
            let frame = &self.state.frames[index];
            InlinedFrame { code: frame.info.code, pc: frame.pc, frame_offset, home }
        };
        let frames = homes.into_iter().enumerate().map(describe).collect();
        let builtin = if let Callee::Builtin(method) = callee { Some(method) } else { None };
        let lookups = self.is_counting().then(|| {
            let callee = builtin.map_or("this call".into(), |method| format!("'{}'", self.label_of(method)));
            let reason = format!("{callee} raised, or needed its caller, as for $~");
            self.request.jit.stats.tally(self.cx, Topic::LazyFrame, self.place(), reason)
        });
        let (owner, stores_callee) = (self.request.unit.value(), matches!(callee, Callee::Dynamic));
        let site = self.cx.new_internal(CompiledSite { owner, frames, builtin, stores_callee, lookups });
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
        let flag = self.address(&Unit::root(self.request.unit).get().is_invalid);
        let is_invalid = self.emit(Op::Load(Width::Byte, 0), Rep::Word, &[flag]);
        let (is_valid, exit) = (self.equals_word(is_invalid, 0), self.new_exit(snapshot, Reason::Invalidated));
        self.guard(is_valid, exit);
        for &index in taken_back {
            let address = self.frame_address(FrameRef::Inlined(index));
            let forward = self.emit(Op::Load(Width::Word, FORWARD_OFFSET as i32), Rep::Word, &[address]);
            let (has_stayed, exit) =
                (self.compare(Relation::Equal, forward, address), self.new_exit(snapshot, Reason::FrameKept));
            self.guard(has_stayed, exit);
        }
        taken_back.iter().for_each(|&index| self.take_back(index));
    }
}

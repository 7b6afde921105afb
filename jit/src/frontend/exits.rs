//! Leaving the fast path: guards and their frame states, and slow paths.

use super::blocks::BlockSource;
use super::deferred_stores::DeferredStore;
use super::frames::{Frame, FrameRef};
use super::state::State;
use super::{Builder, Caution, DEAD};
use crate::hir::frame_state::{
    BLAME_FOR_SLOW_PATH, Exit, FrameState, Reason, Saved, SavedFrame, SavedObject, SavedOrigin, Source,
};
use crate::hir::{End, Id, Op, Rep};
use crate::profile::Code;

#[derive(Default)]
struct Capture {
    values: Vec<Id>,
    objects: Vec<SavedObject>,
    /// The node of each object.
    virtuals: Vec<Id>,
}

impl Builder<'_> {
    /// The frame that answers for a guess. A builtin that is written in Ruby has many callers, so each answers for itself.
    pub(super) fn answering_frame(&self) -> &Frame {
        self.state.frames.iter().rfind(|frame| !frame.info.code.body().is_hidden()).unwrap_or(self.frame())
    }

    pub(super) fn place(&self) -> (Code, u32) {
        (self.answering_frame().info.code, self.answering_frame().pc)
    }

    /// Whether guesses here have a slow path instead of an exit.
    pub(super) fn is_careful(&self) -> bool {
        self.has_failed(0)
    }

    /// `which` tells the guesses at one instruction apart.
    pub(super) fn has_failed(&self, which: u32) -> bool {
        let frame = self.answering_frame();
        let blame = frame.info.profile.blame.get(&(frame.pc | which)).copied();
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
                let index = capture.values.iter().position(|&known| known == id).unwrap_or(capture.values.len());
                capture.values.extend((index == capture.values.len()).then_some(id));
                Source::Saved(index as u32)
            }
        }
    }

    /// With an outcome, the present instruction has run, and its dead registers have been dropped.
    pub(super) fn new_frame_state(&mut self, outcome: Option<Id>) -> u32 {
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
        let mut store = |&DeferredStore { place: (frame, register), value }| {
            (self.capture(&mut capture, frame), register, self.capture(&mut capture, value))
        };
        let deferred = self.state.deferred.iter().map(&mut store).collect();
        self.graph.frame_states.push(FrameState {
            values: capture.values,
            frames,
            objects: capture.objects,
            deferred,
            outcome,
        });
        self.graph.frame_states.len() as u32 - 1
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

    pub(super) fn new_exit(&mut self, frame_state: u32, reason: Reason, passes_throw: bool) -> u32 {
        let exit = Exit { frame_state, reason, place: self.place(), passes_throw };
        if self.graph.exits.last() != Some(&exit) {
            self.graph.exits.push(exit);
        }
        self.graph.exits.len() as u32 - 1
    }

    /// The point that exits go back to until the next side effect. The present instruction must have had none.
    pub(super) fn snapshot(&mut self) -> u32 {
        let (snapshot, depth) =
            self.state.snapshot.unwrap_or_else(|| (self.new_frame_state(None), self.state.frames.len()));
        self.state.snapshot = Some((snapshot, depth));
        snapshot
    }

    pub(super) fn exit_here(&mut self, reason: Reason) -> u32 {
        let snapshot = self.snapshot();
        self.new_exit(snapshot, reason, false)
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
        let snapshot = self.new_frame_state(Some(outcome));
        let exit = self.new_exit(snapshot, reason, false);
        self.end_block(End::Exit(exit));
    }

    /// `nodes` is the size of the loop that it ends.
    pub(super) fn poll(&mut self, nodes: usize) {
        self.is_held_back.set(true);
        let exit = self.exit_here(Reason::Interrupt);
        self.emit_with_exit(Op::Poll(nodes as u32), &[], exit);
    }

    pub(super) fn emit_with_exit(&mut self, op: Op, arguments: &[Id], exit: u32) {
        let node = self.emit(op, Rep::None, arguments);
        self.graph[node].exit = Some(exit);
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
                self.emit_with_exit(if reason == Reason::Declined { Op::Confirm } else { Op::Guard }, &[test], exit);
                self.learn(test, true);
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
}

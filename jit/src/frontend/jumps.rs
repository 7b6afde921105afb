//! Leaving frames: `return`, `break`, and whatever has been thrown.
//!
//! A jump whose target is in this compilation is straight code: each `ensure` on its way is compiled again for it.

use lazuli_interp::abi::{self, BodyKind, Opcode, Value, seen};

use super::calling::Callee;
use super::frames::FrameRef;
use super::loops::name_of;
use super::state::State;
use super::{Builder, DEAD, Walk};
use crate::hir::frame_state::{Form, Reason};
use crate::hir::{End, Id, Op, Relation, Rep};
use crate::profile::Code;
use crate::runtime::function;

impl Builder<'_> {
    /// Takes the state away, with only its first `count` frames.
    fn take_outer(&mut self, count: usize, value: Id) -> State {
        self.outlive_frames(count, value);
        let mut state = self.take_state();
        state.frames.truncate(count);
        state.snapshot = state.snapshot.filter(|&(_, depth)| depth <= count);
        state
    }

    fn drop_frames_after(&mut self, index: usize, value: Id) {
        self.outlive_frames(index + 1, value);
        self.state.frames.truncate(index + 1);
        self.state.snapshot = None;
    }

    /// Ends the call that a frame is in.
    fn break_to(&mut self, index: usize, value: Id) {
        let state = self.take_outer(index + 1, value);
        self.walks[index].breaks.push((state, value));
    }

    pub(super) fn return_from(&mut self, index: usize, value: Id) {
        if index == 0 {
            let value = self.tagged(value);
            return self.end_block(End::Return(value));
        }
        let state = self.take_outer(index, value);
        self.walks[index].returns.push((state, value));
    }

    pub(super) fn return_thrown(&mut self) {
        let thrown = self.constant(Value::THROWN);
        self.end_block(End::Return(thrown));
    }

    /// `break` or `return` in a block: a jump if its target is in this compilation, and otherwise a throw.
    pub(super) fn leave_block(&mut self, value: Id, is_break: bool) {
        let top = self.state.frames.len() - 1;
        let mut index = top;
        loop {
            let info = self.state.frames[index].info.clone();
            let is_plain = self.lacks_bits(info.origin.header, abi::Frame::LAMBDA);
            let in_lambda = self.branch(is_plain, false);
            self.aside(in_lambda, |this| this.jump(index, false, value));
            match info.origin.parent {
                _ if !self.is_alive() => return,
                Some(FrameRef::Inlined(parent)) if is_break => return self.jump(parent, true, value),
                Some(FrameRef::Inlined(parent)) => index = parent,
                None if info.code.body().kind == BodyKind::Method => return self.jump(index, false, value),
                _ => break,
            }
        }
        let mut written = Vec::new();
        let arguments = [self.expose(FrameRef::Inlined(top), &mut written), self.tagged(value)];
        let function = if is_break { function!(break_from) } else { function!(return_from) };
        self.call_runtime(Callee::None, written, function, &arguments);
        self.return_thrown();
    }

    /// Ends the call that the frame `target` is in, or else that frame.
    fn jump(&mut self, target: usize, is_break: bool, value: Id) {
        let frames = self.state.frames.clone();
        if let Some(value) = self.run_ensures(target, is_break, value).filter(|_| self.is_alive()) {
            if is_break { self.break_to(target, value) } else { self.return_from(target, value) }
        }
        self.state.frames = frames;
    }

    /// Gives the jump's value after the last `ensure`, or nothing if the jump has had to be thrown.
    fn run_ensures(&mut self, target: usize, is_break: bool, value: Id) -> Option<Id> {
        let ensure_in = |this: &Self, index: usize| {
            let frame = &this.state.frames[index];
            frame.info.code.body().ensure_handler(frame.pc).map(|handler| (index, handler))
        };
        let (left, mut jump) = (target + usize::from(is_break), None);
        while let Some((index, handler)) = (left..self.state.frames.len()).rev().find_map(|it| ensure_in(self, it)) {
            let reason = jump.unwrap_or_else(|| {
                let block = self.state.frames[target].passes.filter(|_| is_break).map(|(block, _)| block);
                let fields = vec![self.frame_address(FrameRef::Inlined(target)), value];
                self.always_virtual(Form::Jump(block), fields)
            });
            self.drop_frames_after(index, reason);
            jump = Some(self.run_ensure(handler, reason)?);
        }
        jump.map_or(Some(value), |jump| self.form_of(jump).map(|(_, fields)| fields[1]))
    }

    /// Walks a handler of the newest frame as far as its `Rethrow`, and gives the jump there if it is still virtual.
    fn run_ensure(&mut self, handler: u32, jump: Id) -> Option<Id> {
        let (index, thrown) = (self.state.frames.len() - 1, self.profile().op(handler).a);
        let Some(end) = end_of_handler(self.code(), handler).filter(|end| self.may_copy((end - handler) as usize))
        else {
            self.rethrow(jump);
            return None;
        };
        let laps = self.walks.iter().fold(self.frame().pc, |all, walk| name_of((all, walk.laps, walk.pc)) as u32);
        let inner = self.walks.split_off(index + 1);
        let own = std::mem::replace(&mut self.walks[index], Walk { laps, ..Walk::default() });
        self.set_local(self.here(), thrown, jump);
        self.keep_live_before(handler + 1);
        self.walk_until(end);
        let done = std::mem::replace(&mut self.walks[index], own);
        self.walks[index].returns.extend(done.returns);
        for (pc, states) in done.pending {
            self.walks[index].pending.entry(pc).or_default().extend(states);
        }
        self.walks.extend(inner);
        self.is_alive().then_some(())?;
        self.frame_mut().pc = end;
        let jump = self.get(thrown);
        if self.form_of(jump).is_none() {
            self.rethrow(jump);
        }
        self.is_alive().then_some(jump)
    }

    /// Throws an exception or a jump from the present instruction.
    pub(super) fn rethrow(&mut self, reason: Id) {
        let (reason, frames) = (self.tagged(reason), self.state.frames.clone());
        self.call_leaf(function!(rethrow), &[reason]);
        self.keep_live_during_call();
        let may_land = |frame: &super::frames::Frame| {
            let body = frame.info.code.body();
            frame.is_in_memory
                || body.has_far_return
                || body.has_break
                || frame.passes.is_some_and(|it| it.0.body().has_break)
        };
        self.unwind(&self.state.frames.iter().map(may_land).collect::<Vec<_>>());
        self.state.frames = frames;
    }

    pub(super) fn handler_of(&self, index: usize) -> Option<u32> {
        let frame = &self.state.frames[index];
        frame.info.code.body().handler_at(frame.pc)
    }

    /// Follows what has been thrown through the frames. A jump can only be heading for one that `is_visible`.
    pub(super) fn unwind(&mut self, is_visible: &[bool]) {
        let mut is_jump = false;
        for index in (0..self.state.frames.len()).rev() {
            self.drop_frames_after(index, DEAD);
            if let Some((block, _)) =
                self.frame().passes.filter(|(block, _)| is_visible[index] && block.body().has_break)
            {
                self.land_jump(index, Some(block), |this, value| this.break_to(index, value));
            }
            let ensure = self.code().body().ensure_handler(self.frame().pc);
            if let Some(rescue) = self.handler_of(index).filter(|&first| Some(first) != ensure && !is_jump) {
                let answer = self.call_leaf(function!(is_jumping), &[]);
                let test = self.is_truthy(answer);
                let raising = self.branch(test, false);
                self.aside(raising, |this| this.enter_handler(rescue));
                is_jump = true;
            }
            match ensure {
                Some(handler) => return self.enter_handler(handler),
                None if is_visible[index] => self.land_jump(index, None, |this, value| this.return_from(index, value)),
                None => {}
            }
        }
        self.return_thrown();
    }

    fn enter_handler(&mut self, handler: u32) {
        if self.profile().op(handler).seen & seen::TAKEN != 0 || !self.skips_unseen() {
            let (index, state) = (self.state.frames.len() - 1, self.take_state());
            return self.walks[index].pending.entry(handler).or_default().push(state);
        }
        let thrown = self.constant(Value::THROWN);
        self.exit_after(thrown, Reason::Handler);
    }

    fn land_jump(&mut self, index: usize, block: Option<Code>, landed: impl FnOnce(&mut Self, Id)) {
        let arguments = [self.frame_address(FrameRef::Inlined(index)), self.code_or_null(block)];
        let (value, thrown) = (self.call_leaf(function!(land_jump), &arguments), self.constant(Value::THROWN));
        let goes_on = self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[value, thrown]);
        let arrived = self.branch(goes_on, false);
        self.aside(arrived, |this| landed(this, value));
    }
}

/// The `Rethrow` that ends a handler, unless something in it jumps elsewhere.
fn end_of_handler(code: Code, handler: u32) -> Option<u32> {
    let (ops, thrown) = (&code.body().ops[handler as usize..], code.body().ops[handler as usize].a);
    let len = ops.iter().position(|op| op.code == Opcode::Rethrow && op.b == thrown)?;
    let end = handler + len as u32;
    ops[..len].iter().all(|op| !op.code.jumps() || (handler..=end).contains(&op.y)).then_some(end)
}

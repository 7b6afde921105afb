//! Call nodes: of helpers that run no Ruby, and of whatever may, with the saved PC and the checks that follow it.

use std::num::NonZeroU32;

use lazuli_interp::abi::{CallSite, InlinedFrame, InlinedHome, Value, frame, seen};

use super::blocks::BlockSource;
use super::frames::FrameRef;
use super::{Builder, Caution, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::types::{self, Type};
use crate::hir::{Call, Field, Function, Id, Op, Regions, Relation, Rep, Target, Width};
use crate::profile::Method;

/// The builtin that a call's saved PC stands for.
#[derive(Clone, Copy)]
pub enum Callee {
    None,
    /// The program's own code, which has a frame for whatever it calls.
    Script,
    Builtin(Method),
    /// One that runs no Ruby and has no block, so that no frame changes. A primitive is in no backtrace.
    Leaf(Option<Method>),
    /// The dispatcher notes it in the record.
    Dynamic,
}

impl Builder<'_> {
    /// Writes values to the outgoing buffer, and gives its address.
    pub(super) fn outgoing(&mut self, values: &[Id]) -> Id {
        let values: Vec<_> = values.iter().map(|&value| self.tagged(value)).collect();
        self.emit(Op::Arguments, Rep::Word, &values)
    }

    fn emit_call(&mut self, call: Call, arguments: &[Id]) -> Id {
        self.graph.calls.push(call);
        self.forget(call.writes);
        let rep = if matches!(call.target, Target::Math(_)) { Rep::Float } else { Rep::Tagged };
        self.emit(Op::Call(self.graph.calls.len() as u32 - 1), rep, arguments)
    }

    /// A call that runs no Ruby. Unless making it again would be harmless, the caller notes it with `changed`.
    pub(super) fn call_quietly(&mut self, target: Target, writes: Regions, arguments: &[Id]) -> Id {
        let call = self.emit_call(Call { target, writes, site: None, is_dynamic: false }, arguments);
        let builtin = if let Target::Builtin(method, _) = target { Some(method) } else { self.specializing };
        if let Some(builtin) = builtin {
            self.attribute_to(call, builtin);
        }
        call
    }

    /// Of a helper that writes nothing that compiled code reads.
    pub(super) fn call_leaf(&mut self, function: Function, arguments: &[Id]) -> Id {
        self.call_quietly(Target::Runtime(function), Regions::empty(), arguments)
    }

    /// Calls a fast path, which may decline. What it gives otherwise is of type `result`.
    pub(super) fn call_quick(&mut self, function: Function, writes: Regions, result: Type, arguments: &[Id]) -> Id {
        let answer = self.call_quietly(Target::Runtime(function), writes, arguments);
        self.require_answer(answer, result)
    }

    /// Checks that a call has not declined.
    pub(super) fn require_answer(&mut self, answer: Id, result: Type) -> Id {
        self.typed(answer, result.union(Type::of_kinds(types::UNSET)));
        let has_declined = self.is_kind(answer, types::UNSET);
        let test = self.not(has_declined);
        self.check(test, Reason::Declined);
        answer
    }

    pub(super) fn call_runtime(
        &mut self,
        callee: Callee,
        written: Vec<usize>,
        function: Function,
        arguments: &[Id],
    ) -> Id {
        self.call_out(callee, written, Target::Runtime(function), arguments, |_, _| {})
    }

    /// A call that may run Ruby or throw, and that ends the present instruction. `written` comes from `expose`.
    /// `inspect` sees the result first, thrown or not.
    pub(super) fn call_out(
        &mut self,
        callee: Callee,
        written: Vec<usize>,
        target: Target,
        arguments: &[Id],
        inspect: impl FnOnce(&mut Self, Id),
    ) -> Id {
        if !self.is_alive() {
            return DEAD;
        }
        self.flush_stores(|_| true);
        self.keep_live_during_call();
        let (site, is_dynamic) = (Some(self.new_site(callee)), matches!(callee, Callee::Dynamic));
        let kept =
            if matches!(callee, Callee::Leaf(_)) { Regions::LOCALS | Regions::FORWARD } else { Regions::empty() };
        let result = self.emit_call(Call { target, writes: kept.complement(), site, is_dynamic }, arguments);
        self.state.snapshot = None;
        if !self.state.is_cold {
            self.last_call = self.size();
        }
        let taken_back = self.frames_to_take_back(written);
        inspect(self, result);
        let frame_state = self.new_frame_state(Some(result));
        self.after_throw(result, frame_state, &taken_back);
        self.take_back_frames(frame_state, &taken_back);
        result
    }

    /// Goes on if the call has returned, to code that is still valid. Unwinding is compiled only where the interpreter
    /// has seen a throw.
    fn after_throw(&mut self, result: Id, frame_state: u32, taken_back: &[usize]) {
        let frames = &self.state.frames;
        let is_visible: Vec<_> = frames.iter().map(|frame| frame.is_in_memory).collect();
        let passes_throw = !is_visible.contains(&true) && (0..frames.len()).all(|it| self.handler_of(it).is_none());
        let has_thrown = |frame: &super::frames::Frame| frame.info.profile.op(frame.pc).seen & seen::THROWN != 0;
        let is_expected = has_thrown(self.frame()) && has_thrown(self.answering_frame());
        let exit = self.new_exit(frame_state, Reason::Invalidated, passes_throw);
        if is_expected || !passes_throw && !self.skips_unseen() {
            let thrown = self.constant(Value::THROWN);
            let is_thrown = self.emit(Op::Compare(Relation::Equal), Rep::Bool, &[result, thrown]);
            let is_result = self.not(is_thrown);
            let throwing = self.branch(is_result, true);
            self.aside(throwing, |this| {
                if passes_throw {
                    return this.return_thrown();
                }
                // With nil for the result, the test is only of the code's validity.
                this.require_returned(DEAD, exit);
                this.take_back_frames(frame_state, taken_back);
                this.unwind(&is_visible);
            });
        }
        self.require_returned(result, exit);
    }

    fn require_returned(&mut self, result: Id, exit: u32) {
        let test = self.emit(Op::Returned, Rep::Bool, &[result]);
        self.emit_with_exit(Op::Guard, &[test], exit);
    }

    /// The lazy frame: what the saved PC of the present call stands for.
    fn new_site(&mut self, callee: Callee) -> u32 {
        let (first_frame, frame_count) = (self.tables.frames.len() as u32, self.state.frames.len() as u8);
        for (index, home) in self.homes_during_call(callee).into_iter().enumerate() {
            let frame_offset =
                self.state.frames[index].is_in_memory.then(|| self.frame_cell(index)).and_then(NonZeroU32::new);
            let frame = &self.state.frames[index];
            self.tables.frames.push(InlinedFrame { code: frame.info.code, pc: frame.pc, frame_offset, home });
        }
        let builtin = match callee {
            Callee::Builtin(method) => Some(method),
            Callee::Leaf(shown) => shown,
            _ => None,
        };
        let (stores_callee, lookups) = (matches!(callee, Callee::Dynamic), self.count_lookups(builtin));
        let specials = match self.tables.frames.last() {
            Some(&InlinedFrame { code, pc, home: InlinedHome::Inlined { specials, .. }, .. })
                if code.body().acts_for_itself_at(pc) =>
            {
                specials
            }
            _ => None,
        };
        self.tables.sites.push(CallSite { first_frame, frame_count, builtin, stores_callee, specials, lookups });
        self.tables.sites.len() as u32 - 1
    }

    /// A frame of code that has been kept before stays in memory, and so does all that it refers to.
    fn frames_to_take_back(&mut self, mut written: Vec<usize>) -> Vec<usize> {
        written.sort_unstable();
        let (mut stays, mut taken_back) = (vec![false; self.state.frames.len()], Vec::new());
        for &index in written.iter().rev() {
            let info = self.state.frames[index].info.clone();
            if stays[index] || info.profile.keeps_frame || self.request.caution == Caution::GuessNothing {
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

    fn take_back_frames(&mut self, frame_state: u32, frames: &[usize]) {
        for &index in frames {
            let address = self.frame_address(FrameRef::Inlined(index));
            let forward = self.get_word(Field::Raw(Width::I64, frame::FORWARD), address);
            let (has_stayed, exit) =
                (self.compare(Relation::Equal, forward, address), self.new_exit(frame_state, Reason::FrameKept, false));
            self.emit_with_exit(Op::Guard, &[has_stayed], exit);
        }
        for &index in frames {
            self.take_back(index);
        }
    }
}

//! Lambdas and Procs that are virtual: their variables stay SSA values, and a call is inlined like a `yield`.
//!
//! One is made, and its frame moved to the heap, when it escapes or when it would outlive that frame.

use lazuli_interp::abi::{ClassKey, Frame, SELF, Value};

use super::Builder;
use super::arguments::Arguments;
use super::blocks::BlockSource;
use super::frames::{FrameRef, Origin};
use super::state::Object;
use crate::Pass;
use crate::hir::frame_state::Form;
use crate::hir::{Id, Regions, Target};
use crate::profile::Code;
use crate::runtime::function;

impl Builder<'_> {
    /// A Proc of a block that is written in the present frame.
    pub(super) fn new_closure(&mut self, code: Code, is_lambda: bool) -> Option<Id> {
        // Whether a Proc may `break` depends on where its frame has got to.
        let is_plain = !code.body().is_symbol_block && (is_lambda || !code.body().has_break);
        (is_plain && self.has(Pass::Escape) && self.frame().info.flow.makes_closures).then_some(())?;
        self.has_closures = true;
        self.refer_to(code);
        Some(self.new_virtual(Form::Proc { code, owner: self.state.frames.len() as u8 - 1, is_lambda }, Vec::new()))
    }

    /// Gives nothing if `closure` is not virtual, or cannot be inlined.
    pub(super) fn call_closure(&mut self, closure: Id, arguments: &Arguments) -> Option<Id> {
        let (Form::Proc { code, owner, is_lambda }, _) = self.form_of(closure)? else { return None };
        self.may_inline_block(code).ok()?;
        let parameters = self.bind(code, Some(is_lambda), arguments)?;
        let header = self.word(Frame::PLAIN | if is_lambda { Frame::LAMBDA.into() } else { 0 });
        let (parent, context) = (Some(FrameRef::Inlined(owner.into())), self.word(Value::FALSE.bits()));
        let this = self.state.frames[usize::from(owner)].registers[usize::from(SELF)];
        Some(self.inline(
            code,
            Origin { parent, block: arguments.block, context, method: None, header },
            this,
            &parameters,
        ))
    }

    /// The Proc comes first, since its own frame may hold it.
    pub(super) fn allocate_closure(&mut self, id: Id, code: Code, owner: usize, is_lambda: bool) -> Id {
        let arguments = [self.pointer(code), self.word(u8::from(is_lambda))];
        let cell = self.call_leaf(function!(new_open_proc), &arguments);
        self.state.objects.insert(id, Object::Allocated(cell));
        self.flush_stores(|_| true);
        self.move_to_memory(owner);
        let frame = self.frame_address(FrameRef::Inlined(owner));
        self.call_quietly(Target::Runtime(function!(close_over)), Regions::FORWARD | Regions::LOCALS, &[cell, frame]);
        self.changed(Regions::empty());
        self.made_with_key(cell, ClassKey::PROC);
        self.learn_block_code(cell, code);
        cell
    }

    fn allocate_closures(&mut self, roots: Vec<Id>, first_owner: usize) {
        for id in self.reachable(roots) {
            if matches!(self.form_of(id), Some((Form::Proc { owner, .. }, _)) if usize::from(owner) >= first_owner) {
                self.allocate(id);
            }
        }
    }

    /// Before all but the first `count` frames end: makes the closures of theirs that the others or `value` hold.
    pub(super) fn outlive_frames(&mut self, count: usize, value: Id) {
        if self.has_closures && self.is_alive() {
            let held = self.state.frames[..count].iter().flat_map(|frame| frame.registers.iter().copied());
            self.allocate_closures(held.chain([value]).collect(), count);
        }
    }

    /// Before a frame is written. A closure that was made halfway through that would keep half a frame.
    pub(super) fn allocate_closures_seen_from(&mut self, index: usize) {
        let (mut frames, mut roots) = (if self.has_closures { vec![index] } else { Vec::new() }, Vec::new());
        while let Some(frame) = frames.pop().map(|index| &self.state.frames[index]) {
            if !frame.is_in_memory {
                roots.extend(&frame.registers[..frame.info.code.body().first_temporary().into()]);
                if let Some(FrameRef::Inlined(parent)) = frame.info.origin.parent {
                    frames.push(parent);
                }
                if let BlockSource::Literal(owner) = frame.info.origin.block {
                    frames.push(owner);
                }
            }
        }
        self.allocate_closures(roots, 0);
    }
}

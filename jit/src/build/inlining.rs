//! What is inlined, and the walk into it.

use lazuli_interp::Code;
use lazuli_interp::bytecode::CallInfo;

use super::blocks::BlockSource;
use super::calls::Call;
use super::frames::Origin;
use super::{Builder, DEAD};
use crate::Pass;
use crate::ir::Id;

/// Sizes are in instructions.
const BUDGET: usize = 1600;
const BUDGET_AT_LEVEL_ONE: usize = 300;
const QUICK_BUDGET: usize = 60;
const MAX_QUICK: usize = 12;
const ALWAYS_INLINED: usize = 24;
const MAX_METHOD: usize = 160;
const MAX_BLOCK: usize = 400;
const MAX_RECURSIVE: usize = 40;
const RECURSION_DEPTH: usize = 2;
/// An exit rebuilds its frames with no check of the stack. Small ones take less than half as much of it.
const MAX_FRAMES: usize = 24;
const MAX_SMALL_FRAMES: usize = 40;
const SMALL_REGISTERS: u16 = 32;
const MAX_REGISTERS: u16 = 128;

/// Why something is not inlined, as `--jit-stats` says it after the name.
pub type Refusal = &'static str;

const TOO_LONG: Refusal = "is too long";
const RARE: Refusal = "is seldom called here";
const RECURSIVE: Refusal = "is recursive";

impl Builder<'_> {
    fn budget(&self) -> usize {
        if self.request.jit.config.opt_level > 1 { BUDGET } else { BUDGET_AT_LEVEL_ONE }
    }

    /// Whether that many of a frame's own instructions may be compiled once more.
    pub(super) fn may_copy(&mut self, size: usize) -> bool {
        self.inlined_instructions += size;
        self.inlined_instructions <= 2 * self.budget()
    }

    /// `most` is the greatest size, with the reason for it.
    fn has_room_for(&self, code: Code, (most, why): (usize, Refusal)) -> Result<(), Refusal> {
        let size = code.body.ops.len();
        let budget = self.budget() * if size <= ALWAYS_INLINED { 2 } else { 1 };
        Err(match () {
            () if !self.has(Pass::Inline) => "is called with inlining turned off",
            () if self.request.jit.config.excludes(self.cx, code) => "is excluded from compiling",
            () if size > most => why,
            () if code.register_count > MAX_REGISTERS => "has too many variables",
            () if code.profile.calls.get() == 0 && size > ALWAYS_INLINED => "had not run when its caller was compiled",
            () if self.inlined_instructions + size > budget => "comes after too much else has been inlined",
            () if self.is_too_deep_for(code) => "is nested too deeply",
            () if self.request.is_quick && self.is_too_much_for_quick(code) => {
                self.is_held_back.set(true);
                "is called from code that is not hot enough for more inlining"
            }
            () => return Ok(()),
        })
    }

    fn is_too_deep_for(&self, code: Code) -> bool {
        let (depth, inlined) = (self.state.frames.len(), self.state.frames[1..].iter().map(|frame| frame.info.code));
        depth >= MAX_SMALL_FRAMES
            || depth >= MAX_FRAMES && inlined.chain([code]).any(|it| it.register_count > SMALL_REGISTERS)
    }

    fn is_too_much_for_quick(&self, code: Code) -> bool {
        let size = code.body.ops.len();
        let involves_block = code.body.has_yield || code.parent.is_some() || !code.body.children.is_empty();
        involves_block || size > MAX_QUICK || self.inlined_instructions + size > QUICK_BUDGET
    }

    fn depth_of(&self, code: Code) -> usize {
        self.state.frames.iter().filter(|frame| frame.info.code == code).count()
    }

    pub(super) fn may_inline_block(&self, code: Code) -> Result<(), Refusal> {
        let most = match () {
            () if self.depth_of(code) > usize::from(code.body.is_hidden()) * 3 => (0, RECURSIVE),
            () if self.state.is_cold => (ALWAYS_INLINED, RARE),
            () => (MAX_BLOCK, TOO_LONG),
        };
        self.has_room_for(code, most)
    }

    /// An iterator that is given no block returns before its loop.
    fn only_makes_enumerator(&self, code: Code, call: &Call) -> bool {
        let makes_one = |info: &CallInfo| info.has(CallInfo::PRIMITIVE) && *info.name.bytes == *b"enumerator";
        call.arguments.block == BlockSource::None && code.body.calls.iter().any(makes_one)
    }

    pub(super) fn may_inline_method(&self, code: Code, call: &Call) -> Result<(), Refusal> {
        let (takes_literal, depth) = (matches!(call.arguments.block, BlockSource::Literal(_)), self.depth_of(code));
        let is_rare = call.site.calls.get().saturating_mul(16) < self.code().profile.calls.get() && call.op.seen == 0;
        let most = match () {
            () if takes_literal && (depth == 0 || code.body.is_hidden()) && !self.state.is_cold => {
                (MAX_METHOD, TOO_LONG)
            }
            () if depth > RECURSION_DEPTH => (0, RECURSIVE),
            () if code.body.has_loop && !self.only_makes_enumerator(code, call) => {
                (0, "has a loop, and is compiled on its own")
            }
            () if self.state.is_cold || is_rare => (ALWAYS_INLINED * usize::from(depth == 0), RARE),
            () if depth > 0 => (MAX_RECURSIVE, RECURSIVE),
            () => (MAX_METHOD, TOO_LONG),
        };
        self.has_room_for(code, most)
    }

    pub(super) fn inline(&mut self, code: Code, origin: Origin, this: Id, parameters: &[Id]) -> Id {
        if !self.is_alive() {
            return DEAD;
        }
        // Until the callee changes something, its exits go back to here, which takes far fewer values.
        self.snapshot();
        self.keep_live_during_call();
        self.inlined_instructions += code.body.ops.len();
        self.built.inlined.insert(code);
        let (frames, misses) = (self.state.frames.clone(), self.misses.take());
        self.push_frame(code, origin, this, parameters);
        self.walk();
        let returns = self.walks.pop().map(|walk| walk.returns).unwrap_or_default();
        (self.state.frames, self.misses) = (frames, misses);
        self.join(returns)
    }
}

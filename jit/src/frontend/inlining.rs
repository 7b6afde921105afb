//! What is inlined, and the walk into it.

use super::blocks::BlockSource;
use super::calls::Call;
use super::frames::Origin;
use super::{Builder, DEAD, Effort, Request, flow};
use crate::Pass;
use crate::hir::Id;
use crate::profile::{Code, Vm};

/// Sizes are in instructions.
const BUDGET: usize = 1600;
const MODERATE_BUDGET: usize = 500;
const BUDGET_AT_LEVEL_ONE: usize = 300;
const QUICK_BUDGET: usize = 60;
const MAX_QUICK: usize = 12;
const ALWAYS_INLINED: usize = 24;
const MAX_METHOD: usize = 160;
const MAX_BLOCK: usize = 400;
const MAX_RECURSIVE: usize = 40;
const RECURSION_DEPTH: usize = 2;
/// In a method this short, the calls are most of the work, so it is inlined into itself once more.
const MAX_TINY: usize = 16;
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

pub fn is_simple(code: Code) -> bool {
    let body = code.body();
    let involves_block = body.has_yield || code.parent().is_some() || !body.children.is_empty();
    !involves_block && body.ops.len() <= MAX_QUICK
}

impl Request {
    pub fn is_quick(&self) -> bool {
        self.effort == Effort::Quick
    }

    fn budget(&self) -> usize {
        match self.effort {
            _ if self.config.opt_level <= 1 => BUDGET_AT_LEVEL_ONE,
            Effort::Moderate => MODERATE_BUDGET,
            Effort::Quick | Effort::Full => BUDGET,
        }
    }
}

/// On the VM's thread: copies the profiles of a request's code and of what that is likely to inline.
pub fn take_snapshot(vm: &mut Vm, request: &Request) {
    let budget = match (request.passes.has(Pass::Inline), request.is_quick()) {
        (false, _) => 0,
        (true, true) => QUICK_BUDGET,
        (true, false) => request.budget(),
    };
    let blocks = if request.is_quick() { &[][..] } else { &request.blocks };
    let may_inline = |code: Code| match (request.is_quick(), code.body()) {
        (true, _) => is_simple(code),
        (false, body) if code.parent().is_some() => body.ops.len() <= MAX_BLOCK,
        (false, body) => body.ops.len() <= MAX_METHOD && (body.has_yield || !body.has_loop),
    };
    vm.take_snapshot(&[&[request.start.code], blocks].concat(), budget, may_inline);
}

impl Builder<'_> {
    /// Whether that many of a frame's own instructions may be compiled once more.
    pub(super) fn may_copy(&mut self, size: usize) -> bool {
        self.inlined_instructions += size;
        self.inlined_instructions <= 2 * self.request.budget()
    }

    /// `most` is the greatest size, with the reason for it.
    fn has_room_for(&self, code: Code, (most, why): (usize, Refusal)) -> Result<(), Refusal> {
        let size = code.body().ops.len();
        let budget = self.request.budget() * if size <= ALWAYS_INLINED { 2 } else { 1 };
        Err(match () {
            () if !self.has(Pass::Inline) => "is called with inlining turned off",
            () if self.vm.summary(code).is_excluded => "is excluded from compiling",
            () if size > most => why,
            () if code.body().register_count > MAX_REGISTERS => "has too many variables",
            () if size > ALWAYS_INLINED && self.vm.summary(code).calls == 0 => {
                "had not run when its caller was compiled"
            }
            () if self.inlined_instructions + size > budget => "comes after too much else has been inlined",
            () if self.is_too_deep_for(code) => "is nested too deeply",
            () if self.request.is_quick() && (!is_simple(code) || self.inlined_instructions + size > QUICK_BUDGET) => {
                self.is_held_back.set(true);
                "is called from code that is not hot enough for more inlining"
            }
            () => return Ok(()),
        })
    }

    fn is_too_deep_for(&self, code: Code) -> bool {
        let (depth, inlined) = (self.state.frames.len(), self.state.frames[1..].iter().map(|frame| frame.info.code));
        depth >= MAX_SMALL_FRAMES
            || depth >= MAX_FRAMES && inlined.chain([code]).any(|it| it.body().register_count > SMALL_REGISTERS)
    }

    fn depth_of(&self, code: Code) -> usize {
        self.state.frames.iter().filter(|frame| frame.info.code == code).count()
    }

    pub(super) fn may_inline_block(&self, code: Code) -> Result<(), Refusal> {
        let most = match () {
            () if self.depth_of(code) > usize::from(code.body().is_hidden()) * 3 => (0, RECURSIVE),
            () if self.state.is_cold => (ALWAYS_INLINED, RARE),
            () => (MAX_BLOCK, TOO_LONG),
        };
        self.has_room_for(code, most)
    }

    pub(super) fn may_inline_method(&self, code: Code, call: &Call) -> Result<(), Refusal> {
        let (takes_literal, depth) = (matches!(call.arguments.block, BlockSource::Literal(_)), self.depth_of(code));
        let is_rare = call.site.is_rare && call.op.seen == 0;
        let most = match () {
            () if takes_literal && (depth == 0 || code.body().is_hidden()) && !self.state.is_cold => {
                (MAX_METHOD, TOO_LONG)
            }
            () if depth > RECURSION_DEPTH + usize::from(code.body().ops.len() <= MAX_TINY) => (0, RECURSIVE),
            () if code.body().has_loop
                && (call.arguments.block != BlockSource::None || flow::loops_without_block(code)) =>
            {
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
        self.inlined_instructions += code.body().ops.len();
        if !self.inlined.contains(&code) {
            self.inlined.push(code);
        }
        let (frames, misses) = (self.state.frames.clone(), self.misses.take());
        self.push_frame(code, origin, this, parameters);
        self.walk();
        let returns = self.walks.pop().map(|walk| walk.returns).unwrap_or_default();
        (self.state.frames, self.misses) = (frames, misses);
        self.join(returns)
    }
}

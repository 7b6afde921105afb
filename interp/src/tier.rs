//! All that the interpreter knows of the JIT.

use std::cell::Cell;
use std::rc::Rc;

use crate::frame::Frame;
use crate::{Class, Code, Cx, Method, Native, Survivors, Sym, Trace, Tracer, Value};

/// Runs a frame from a loop's head on. It may hand the frame back, with `run::resume_loop`.
pub type LoopEntry = unsafe extern "C" fn(&mut Cx, Frame) -> Value;

pub trait Tier: std::any::Any {
    /// `code` has been called often. The tier may replace its entry point, now or later.
    fn code_is_hot(&self, cx: &mut Cx, code: Code);

    /// The loop at `pc` has run for long. The tier sets the count at which it is asked again.
    fn loop_is_hot(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry>;

    /// Something has changed that compiled code may rely on.
    fn changed(&self, cx: &Cx, change: Change);

    /// A saved PC in compiled code was looked up.
    fn count_lazy_frame(&self, makes_builtin_frame: bool);

    fn trace(&self, tracer: &mut Tracer);

    /// Runs after marking, to clear weak references.
    fn forget_dead(&self, survivors: &Survivors);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Change {
    Method(Sym),
    Constant(Sym),
    /// The first instance of this class has got a singleton class.
    Singleton(Class),
    /// This module has been mixed into something.
    Mixed(Class),
    Everything,
}

/// The counts above which the interpreter turns to the tier.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub calls: u32,
    pub iterations: u32,
}

impl Thresholds {
    pub const NEVER: Thresholds = Thresholds { calls: u32::MAX, iterations: u32::MAX };
}

/// What a saved PC of compiled code stands for. The record that holds it keeps that code alive.
#[derive(Trace)]
pub struct CompiledSite {
    /// The tier's cell for the machine code, which keeps all the rest alive.
    pub owner: Value,
    /// The inlined calls, outermost first.
    #[trace(unsafe_skip)]
    pub frames: Box<[InlinedFrame]>,
    pub builtin: Option<Method>,
    /// Whether the site may reach several builtins, so that the record names the one.
    pub stores_callee: bool,
    /// How often a walk of the stack has started here, where that is counted.
    #[trace(unsafe_skip)]
    pub lookups: Option<Rc<Cell<u64>>>,
}

impl Native for CompiledSite {}

pub struct InlinedFrame {
    pub code: Code,
    pub pc: u32,
    /// Where a pointer to the frame is, from the record, if the frame is written during this call.
    pub frame_offset: Option<u32>,
    pub home: InlinedHome,
}

/// The way to a frame's `$~` and `$_`. Offsets are from the record.
#[derive(Clone, Copy)]
pub enum InlinedHome {
    /// Where a pointer is to this frame, or to one of a scope around it.
    Frame(u32),
    /// Where a pointer is to the block that this frame runs.
    Block(u32),
    /// The home is `distance` frames up, and is not written. A builtin's needs no word for its specials at most calls.
    Inlined { distance: u8, specials: Option<u32> },
    /// Nothing that this call runs can ask.
    Unasked,
}

impl Cx {
    pub fn announce(&self, change: Change) {
        if let Some(tier) = &self.tier {
            tier.changed(self, change);
        }
    }
}

//! All that the interpreter knows of the JIT.

use super::LoopEntry;
use super::caches::Subject;
use crate::frame::Frame;
use crate::{Class, Code, Cx, Survivors, Sym, Tracer};

pub trait Tier: std::any::Any {
    /// `code` has been called often. The tier may replace its entry point, now or later.
    fn code_is_hot(&self, cx: &mut Cx, code: Code);

    /// The loop at `pc` has run for long. The tier sets the count at which it is asked again.
    fn loop_is_hot(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry>;

    /// Something has changed that compiled code may rely on.
    fn changed(&self, cx: &Cx, change: Change);

    /// At a poll: a compiler thread may be waiting to be told something.
    fn attend(&self, cx: &Cx);

    /// The heap is about to go, so no other thread may read it after this.
    fn shut_down(&self);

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

impl Cx {
    pub fn announce(&self, change: Change) {
        match change {
            Change::Method(name) => self.caches.forget(Subject::Method(name)),
            Change::Mixed(module) => self.caches.forget(Subject::Ancestor(module.index)),
            _ => {}
        }
        if let Some(tier) = &self.tier {
            tier.changed(self, change);
        }
    }
}

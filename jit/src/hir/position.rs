//! Where in the source each node comes from, through all that was inlined. It is for the profiler.

use indexmap::IndexSet;
use lazuli_interp::abi::Value;
use rustc_hash::FxBuildHasher;

/// An index into [`Positions`], from one. Zero is for no position.
pub type PositionId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    /// The call that this was inlined at.
    pub caller: PositionId,
    /// Some code, or the method of a builtin that is called with no saved PC.
    pub subject: Value,
    pub line: i32,
}

#[derive(Default)]
pub struct Positions(IndexSet<Position, FxBuildHasher>);

impl Positions {
    pub fn intern(&mut self, position: Position) -> PositionId {
        self.0.insert_full(position).0 as PositionId + 1
    }

    /// Each comes after its caller.
    pub fn iter(&self) -> impl Iterator<Item = &Position> {
        self.0.iter()
    }
}

//! Gives each node the line that it comes from.

use super::Builder;
use crate::hir::{Id, Position, PositionId};
use crate::profile::Method;

impl Builder<'_> {
    /// That of the newest frame that has begun an instruction.
    pub(super) fn source_position(&self) -> PositionId {
        self.walks.iter().rev().find_map(|walk| walk.position).map_or(0, |(id, _)| id)
    }

    /// To be called as an instruction begins.
    pub(super) fn note_position(&mut self) {
        let code = self.code();
        let line = code.body().line_at(self.frame().pc);
        if self.walk_here().position.is_none_or(|(_, own)| own != line) {
            self.walk_here().position = None;
            let position = Position { caller: self.source_position(), subject: code.value(), line };
            self.walk_here().position = Some((self.graph.positions.intern(position), line));
        }
    }

    /// Names the builtin that a call with no saved PC runs.
    pub(super) fn attribute_to(&mut self, call: Id, builtin: Method) {
        let position = Position { caller: self.source_position(), subject: builtin.value(), line: 0 };
        self.graph[call].position = self.graph.positions.intern(position);
    }
}

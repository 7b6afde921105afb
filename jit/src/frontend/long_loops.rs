//! An iterator's own code serves every block, so it can inline none. A long run leaves it for a loop that is compiled
//! for the one block.

use super::Builder;
use crate::hir::frame_state::Reason;
use crate::hir::{Arithmetic, Field, Width};

/// Enough to repay an exit.
const MOST_ROUNDS: i64 = 2000;

impl Builder<'_> {
    /// At the entry of a whole body.
    pub(super) fn start_counting_rounds(&mut self) {
        if self.request.start.code.body().is_iterator() && self.request.config.has_quick_tier() {
            let (offset, area, rounds) = (self.take_room(8), self.area(0), self.word(MOST_ROUNDS));
            self.initialize(area, offset, rounds);
            self.rounds_left = Some(offset);
        }
    }

    /// At a back edge.
    pub(super) fn count_round(&mut self) {
        let Some(offset) = self.rounds_left.filter(|_| self.state.frames.len() == 1) else { return };
        let area = self.area(0);
        let before = self.get_word(Field::Raw(Width::I64, offset as i32), area);
        let after = self.with_word(Arithmetic::Add, before, -1);
        self.initialize(area, offset, after);
        let is_over = self.equals_word(after, 0);
        let goes_on = self.not(is_over);
        self.check(goes_on, Reason::LongLoop);
    }
}

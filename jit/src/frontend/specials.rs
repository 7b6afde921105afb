//! Where compiled code keeps `$~` and `$_`.
//!
//! They are never SSA values. While a frame is not written, its specials are in a word of the area, which is taken
//! only if some call may lead a builtin to it. The saved PC names that word, so a call costs nothing for them. This
//! file follows, at compile time, every way that the search in `interp/src/specials.rs` can take.

use std::num::NonZeroU32;

use lazuli_interp::abi::InlinedHome;

use super::Builder;
use super::calling::Callee;
use super::frames::FrameRef;
use crate::hir::{Field, Id, Width};
use crate::runtime::unit::{CALLEE_OFFSET, SPECIALS_OFFSET};

impl Builder<'_> {
    fn specials_reservation(&mut self, index: usize) -> u32 {
        self.reserved_offset(self.state.frames[index].info.specials, 16)
    }

    pub(super) fn load_specials(&mut self, index: usize) -> Id {
        let (offset, area) = (self.specials_reservation(index) + SPECIALS_OFFSET, self.area(0));
        self.get_value(Field::Raw(Width::I64, offset as i32), area)
    }

    pub(super) fn store_specials(&mut self, index: usize, specials: Id) {
        let (offset, area) = (self.specials_reservation(index) + SPECIALS_OFFSET, self.area(0));
        self.initialize(area, offset, specials);
    }

    /// For each frame, the way to its specials that the saved PC of the present call gives.
    pub(super) fn homes_during_call(&mut self, callee: Callee) -> Vec<InlinedHome> {
        let count = self.state.frames.len();
        let (mut homes, mut is_asked) = (vec![InlinedHome::Unasked; count], vec![false; count]);
        is_asked[count - 1] = !matches!(callee, Callee::Script);
        for index in (0..count).rev() {
            let (code, pc) = (self.state.frames[index].info.code, self.state.frames[index].pc);
            let is_in_memory = self.state.frames[index].is_in_memory;
            // A builtin's frame is written for a block of its own, which acts for the builtin's caller.
            if is_in_memory && code.body().is_hidden() && index > 0 {
                is_asked[index - 1] = true;
            }
            if !is_asked[index] {
                continue;
            }
            let is_owner = code.body().acts_for_itself_at(pc);
            homes[index] = self.home_of(index, is_owner || code.body().reads_global_at(pc));
            let passed = match homes[index] {
                InlinedHome::Inlined { distance, .. } if !code.body().is_symbol_block => usize::from(distance),
                _ => 0,
            };
            if !is_owner && index > passed {
                is_asked[index - passed - 1] = true;
            }
        }
        homes
    }

    fn home_of(&mut self, index: usize, needs_specials: bool) -> InlinedHome {
        let mut home = index;
        loop {
            if self.state.frames[home].is_in_memory || self.is_interpreters(home) {
                return InlinedHome::Frame(self.frame_cell(home));
            }
            let info = self.state.frames[home].info.clone();
            match info.origin.parent.filter(|_| !info.code.body().is_symbol_block) {
                Some(FrameRef::Inlined(parent)) => home = parent,
                Some(FrameRef::Pointer(_)) if home == 0 => return InlinedHome::Block(CALLEE_OFFSET),
                Some(FrameRef::Pointer(parent)) => {
                    let (offset, area) = (self.specials_reservation(home), self.area(0));
                    self.initialize(area, offset, parent);
                    return InlinedHome::Frame(offset);
                }
                None => {
                    let specials = needs_specials
                        .then(|| self.specials_reservation(home) + SPECIALS_OFFSET)
                        .and_then(NonZeroU32::new);
                    return InlinedHome::Inlined { distance: (index - home) as u8, specials };
                }
            }
        }
    }
}

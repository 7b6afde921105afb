//! Dropping the registers that are not needed any more.
//!
//! A local that is never read again still keeps its object alive until its method returns, and programs rely on that:
//! `lock = File.open(path)` holds a lock for as long. Any object may own a file or a finalizer. So a local that may hold
//! one is stored, as it is dropped, in a word of the native frame that only the collector looks at.

use lazuli_interp::abi::frame::register_offset;
use lazuli_interp::abi::{FIRST_LOCAL, Register};

use super::frames::FrameRef;
use super::state::{Fact, Known};
use super::{Builder, DEAD};
use crate::hir::{Id, Rep, types};

impl Builder<'_> {
    /// Drops those of the newest frame's registers.
    pub(super) fn drop_registers(&mut self, is_dead: impl Fn(Register) -> bool) {
        for register in 0..self.frame().registers.len() as Register {
            let value = self.frame().registers[usize::from(register)];
            if value == DEAD || !is_dead(register) {
                continue;
            }
            self.frame_mut().registers[usize::from(register)] = DEAD;
            if self.is_alive() && self.keeps_alive(register, value) {
                self.hold(register, value);
            }
        }
    }

    /// Whether a register of the newest frame may be all that keeps some object alive, for as long as the program means.
    pub(super) fn keeps_alive(&self, register: Register, value: Id) -> bool {
        let body = self.code().body();
        (FIRST_LOCAL..body.first_temporary()).contains(&register)
            && !body.is_hidden()
            && !self.cells_in(value).is_empty()
    }

    /// The value if it may be a cell, or for a virtual object those that it refers to.
    fn cells_in(&self, value: Id) -> Vec<Id> {
        let (mut cells, mut seen, mut work) = (Vec::new(), Vec::new(), vec![value]);
        while let Some(id) = work.pop().map(|id| self.resolve(id)) {
            if seen.contains(&id) {
                continue;
            }
            seen.push(id);
            match self.form_of(id) {
                Some((_, fields)) => work.extend(fields),
                None if self.node(id).rep != Rep::Tagged || self.constant_of(id).is_some() => {}
                None if self.type_of(id).may_be(types::CELL) => cells.push(id),
                None => {}
            }
        }
        cells
    }

    fn hold(&mut self, register: Register, value: Id) {
        // A compiled loop's own frame is gone once the interpreter has taken over again.
        if self.is_interpreters(self.state.frames.len() - 1) && self.form_of(value).is_none() {
            let (frame, value) = (self.frame_address(FrameRef::Inlined(0)), self.resolve(value));
            return self.initialize(frame, register_offset(register), value);
        }
        for cell in self.cells_in(value) {
            if self.is_still_named(cell) || self.state.facts.insert((Fact::Held, cell), Known::Node(cell)).is_some() {
                continue;
            }
            let (offset, area) = (self.take_room(8), self.area(0));
            self.initialize(area, offset, cell);
        }
    }

    /// Whether `self` or a local of one of the program's frames has it, which outlives the newest frame.
    fn is_still_named(&self, cell: Id) -> bool {
        let outer = &self.state.frames[..self.state.frames.len() - 1];
        outer.iter().filter(|frame| !frame.info.code.body().is_hidden()).any(|frame| {
            let named = &frame.registers[..usize::from(frame.info.code.body().first_temporary())];
            named.iter().any(|&id| self.resolve(id) == cell)
        })
    }
}

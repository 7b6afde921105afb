//! The code that counts for `--jit-stats`, and the words for what it counts.

use lazuli_interp::backtrace::Location;
use lazuli_interp::bytecode::Opcode;
use lazuli_interp::{Code, Method};

use super::Builder;
use super::inlining::Refusal;
use crate::ir::{Op, Rep};
use crate::stats::{Counter, Topic};

impl Builder<'_> {
    pub(super) fn is_counting(&self) -> bool {
        self.request.jit.config.counts
    }

    pub(super) fn count(&mut self, counter: Counter) {
        if self.is_counting() {
            self.emit(Op::Count(self.request.jit.stats.counters.address(counter)), Rep::None, &[]);
        }
    }

    /// Counts how often the present path runs, under the instruction that answers for it.
    pub(super) fn tally(&mut self, topic: Topic, reason: impl FnOnce(&Self) -> String) {
        if self.is_counting() && self.is_alive() {
            let count = self.request.jit.stats.tally(self.cx, topic, self.place(), reason(self));
            self.emit(Op::Count(count.as_ptr() as usize), Rep::None, &[]);
        }
    }

    pub(super) fn label_of(&self, method: Method) -> String {
        Location::of(method).label(self.cx)
    }

    pub(super) fn tally_refusal(&mut self, code: Code, refusal: Refusal) {
        self.tally(Topic::NotInlined, |this| format!("'{}' {refusal}", Location::at(code, 0).label(this.cx)));
    }

    /// An object of that class could not stay virtual.
    pub(super) fn tally_escape(&mut self, class_index: u32) {
        self.tally(Topic::Allocation, |this| {
            let (op, name) = (this.code().op(this.frame().pc), this.cx.class_name(this.cx.class_at(class_index)));
            let cause = match (op.code, this.code().call_at(this.frame().pc)) {
                _ if this.is_joining => "differs between paths, or between a loop's rounds".into(),
                (Opcode::SetIvar, _) => "is stored in an instance variable".into(),
                (Opcode::Move | Opcode::SetOuter, _) => "is stored in a variable that a Proc can see".into(),
                (Opcode::Return | Opcode::FarReturn | Opcode::Break, _) => "is returned".into(),
                (Opcode::Yield, _) => "is passed to a block that is not inlined".into(),
                (_, Some(call)) => format!("is needed by '{}'", call.name),
                _ => "is needed here".to_string(),
            };
            format!("a new {name} {cause}")
        });
    }
}

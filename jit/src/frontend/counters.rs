//! The code that counts for `--jit-stats`, and the words for what it counts.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use lazuli_interp::abi::{Cx, Instruction, Location, Opcode};

use super::Builder;
use super::inlining::Refusal;
use crate::hir::{Op, Rep};
use crate::profile::{Code, Method};
use crate::stats::{Counter, Topic};

/// A call takes the interpreter about as long as so many other instructions.
const CALL_WORK: u32 = 6;

/// A count that compiled code keeps for one place. The VM's thread words its reason, once the code is installed.
pub struct Finding {
    pub topic: Topic,
    pub place: (Code, u32),
    pub reason: Box<dyn FnOnce(&Cx) -> String + Send>,
    pub count: Arc<AtomicU64>,
}

pub fn label_of(cx: &Cx, method: Method) -> String {
    Location::of(method.open(cx)).label(cx)
}

impl Builder<'_> {
    pub(super) fn is_counting(&self) -> bool {
        self.request.config.counts
    }

    pub(super) fn count(&mut self, counter: Counter) {
        if self.is_counting() {
            self.emit(Op::Count(self.request.counters + size_of::<u64>() * counter as usize, 1), Rep::None, &[]);
        }
    }

    /// Counts the instructions that the interpreter would have run here, with one addition for each block.
    pub(super) fn count_work(&mut self, op: Instruction) {
        let Some((address, block)) = self.request.work_counter.zip(self.state.block) else { return };
        let work =
            if matches!(op.code, Opcode::Send | Opcode::Call | Opcode::Super | Opcode::Yield) { CALL_WORK } else { 1 };
        match self.last_work_count {
            Some((counted, id)) if counted == block => {
                if let Op::Count(_, amount) = &mut self.graph[id].op {
                    *amount += work;
                }
            }
            _ => self.last_work_count = Some((block, self.emit(Op::Count(address, work), Rep::None, &[]))),
        }
    }

    fn new_finding(&mut self, topic: Topic, reason: impl FnOnce(&Cx) -> String + Send + 'static) -> Arc<AtomicU64> {
        let count = Arc::<AtomicU64>::default();
        self.tables.findings.push(Finding {
            topic,
            place: self.place(),
            reason: Box::new(reason),
            count: count.clone(),
        });
        count
    }

    /// Counts how often the present path runs, under the instruction that answers for it.
    pub(super) fn count_at(&mut self, topic: Topic, reason: impl FnOnce(&Cx) -> String + Send + 'static) {
        if self.is_counting() && self.is_alive() {
            let count = self.new_finding(topic, reason);
            self.emit(Op::Count(count.as_ptr() as usize, 1), Rep::None, &[]);
        }
    }

    /// For the walks of the stack that start at the present call.
    pub(super) fn count_lookups(&mut self, builtin: Option<Method>) -> Option<Arc<AtomicU64>> {
        let reason = move |cx: &Cx| {
            let callee = builtin.map_or("this call".into(), |method| format!("'{}'", label_of(cx, method)));
            format!("{callee} raised, or looked at its callers")
        };
        self.is_counting().then(|| self.new_finding(Topic::LazyFrame, reason))
    }

    pub(super) fn count_refusal(&mut self, code: Code, refusal: Refusal) {
        self.count_at(Topic::NotInlined, move |cx| format!("'{}' {refusal}", Location::at(code.open(cx), 0).label(cx)));
    }

    /// An object of that class could not stay virtual.
    pub(super) fn count_escape(&mut self, class_index: u32) {
        let (code, pc, is_joining) = (self.code(), self.frame().pc, self.is_joining);
        self.count_at(Topic::Allocation, move |cx| {
            let cause = match (code.body().ops[pc as usize].code, code.call_at(pc)) {
                _ if is_joining => "differs between paths, or between a loop's rounds".into(),
                (Opcode::SetIvar, _) => "is stored in an instance variable".into(),
                (Opcode::Move | Opcode::SetOuter, _) => "is stored in a variable that a Proc can see".into(),
                (Opcode::Return | Opcode::FarReturn | Opcode::Break, _) => "is returned".into(),
                (Opcode::Yield, _) => "is passed to a block that is not inlined".into(),
                (_, Some(call)) => format!("is needed by '{}'", call.name),
                _ => "is needed here".to_string(),
            };
            format!("a new {} {cause}", cx.class_name(cx.class_at(class_index)))
        });
    }
}

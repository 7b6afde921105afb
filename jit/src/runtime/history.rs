//! What the JIT remembers of a body. It hangs off the body's `Code`, and dies with it.

use std::cell::{Cell, RefCell};

use lazuli_interp::abi::{Code, Cx, Gc, Native, Trace, Tracer};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::Ticket;
use crate::frontend::Effort;
use crate::runtime::unit::{Target, Unit};

#[derive(Clone, Copy, Default)]
pub struct History {
    pub installed: Option<Gc<Unit>>,
    /// The one that is being compiled.
    pub next: Option<Gc<Unit>>,
    /// How many were given up for their exits.
    pub failures: u32,
    /// How many were retired for any other reason.
    pub losses: u32,
    /// How often the interpreter has asked for its code in vain.
    pub heat: u32,
}

#[derive(Default)]
pub struct CompileHistory {
    histories: RefCell<SmallVec<[(Target, History); 1]>>,
    /// What its next compilation is worth.
    pub effort: Cell<Effort>,
    /// How badly guesses have gone at each instruction.
    pub blame: RefCell<FxHashMap<u32, u8>>,
    /// The compilation that last inlined it, until its effect on the calls is known.
    pub inlined_by: Cell<Option<Ticket>>,
    /// A bit for each register in which lending it an object is known not to pay, `self` being the first.
    pub keeps: Cell<u64>,
    /// For a long body: how many of its loops have been compiled, and its count of interpreted rounds at the last.
    pub loops_compiled: Cell<u32>,
    pub rounds_at_last_loop: Cell<u32>,
}

impl Native for CompileHistory {}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for CompileHistory {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: no borrow lasts across a collection. A guard would write its flag from several marking threads.
        let histories = unsafe { &*self.histories.as_ptr() };
        histories.iter().for_each(|(target, history)| (*target, (history.installed, history.next)).trace(tracer));
    }
}

impl CompileHistory {
    pub fn existing(code: Code) -> Option<Gc<CompileHistory>> {
        code.compiled.get().downcast()
    }

    pub fn earn(&self, effort: Effort) {
        self.effort.update(|old| old.max(effort));
    }

    pub fn for_each_unit(&self, visit: impl FnMut(Gc<Unit>)) {
        self.histories.borrow().iter().filter_map(|(_, history)| history.installed).for_each(visit);
    }

    pub fn of(cx: &Cx, code: Code) -> Gc<CompileHistory> {
        CompileHistory::existing(code).unwrap_or_else(|| {
            let compiled = cx.new_internal(CompileHistory::default());
            code.compiled.set(compiled.value());
            code.touch();
            compiled
        })
    }
}

impl History {
    pub fn of(cx: &Cx, target: Target) -> History {
        History::update(cx, target, |history| *history)
    }

    pub fn update<T>(cx: &Cx, target: Target, change: impl FnOnce(&mut History) -> T) -> T {
        let compiled = CompileHistory::of(cx, target.holder());
        compiled.touch();
        let mut histories = compiled.histories.borrow_mut();
        let index = histories.iter().position(|(own, _)| *own == target).unwrap_or_else(|| {
            histories.push((target, History::default()));
            histories.len() - 1
        });
        change(&mut histories[index].1)
    }
}

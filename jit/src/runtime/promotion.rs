//! When quick code is worth the full optimizer.
//!
//! Quick code spends fuel: a call takes as much as the code has nodes, and a round of a loop as much as the loop has.
//! That stands for time, and a tank is about what a full compilation costs. Code is promoted once it empties a tank,
//! however slowly: a flat profile is all such code. The pace decides how much may be inlined.

use std::cell::Cell;
use std::time::Instant;

use lazuli_interp::abi::{Cx, Gc};

use crate::Jit;
use crate::frontend::Effort;
use crate::hir::frame_state::FrameState;
use crate::runtime::history::CompileHistory;
use crate::runtime::unit::Unit;
use crate::stats::Counter;

/// Code that runs a node in every so many nanoseconds is a large part of the program, and gets the whole budget.
const NANOSECONDS_PER_NODE_OF_HOTTEST: u128 = 12;
/// So does any hot code of a program that has had no more compilations than this.
const FEW_COMPILATIONS: usize = 100;
/// How many calls promoted code makes before it looks for its successor again.
const PATIENCE: i64 = 256;

#[derive(Default)]
pub struct Gauge {
    /// Machine code subtracts from it.
    pub fuel: Cell<i64>,
    /// What one call takes. It is zero for code that is final.
    pub price: Cell<i64>,
    /// What a block in its code has earned.
    inherited: Cell<Effort>,
    filled: Cell<Option<(i64, Instant)>>,
}

impl Gauge {
    fn fill(&self, calls: i64) {
        let fuel = calls * self.price.get();
        self.fuel.set(fuel);
        self.filled.set(Some((fuel, Instant::now())));
    }

    pub fn is_empty(&self) -> bool {
        self.fuel.get() < 0
    }

    /// It is promoted the next time that it runs.
    fn inherit(&self, effort: Effort) {
        if self.price.get() > 0 {
            self.inherited.set(effort);
            self.fuel.set(i64::MIN / 1024);
        }
    }

    /// What the pace at which the tank has drained is worth.
    fn earnings(&self) -> Effort {
        if self.inherited.get() != Effort::Quick {
            return self.inherited.get();
        }
        let (fuel, since) = self.filled.get().expect("the tank has been filled");
        let pace = since.elapsed().as_nanos() / (fuel - self.fuel.get()).max(1) as u128;
        if pace < NANOSECONDS_PER_NODE_OF_HOTTEST { Effort::Full } else { Effort::Moderate }
    }
}

impl Jit {
    fn calls_per_tank(&self) -> i64 {
        self.config.promotion_threshold.into()
    }

    pub(crate) fn fill_tank(&self, unit: Gc<Unit>) {
        unit.gauge.fill(self.calls_per_tank());
    }

    /// Promotes a unit whose tank is empty, and gives it fuel until its successor is ready. It allocates nothing.
    pub(crate) fn promote(&self, unit: Gc<Unit>) {
        if !unit.is_promoted() {
            // A program that waits for the compiler is compiled alike in every run.
            let earned = if self.config.waits_for_compiler() { Effort::Full } else { unit.gauge.earnings() };
            let is_small_program = self.units.borrow().count() <= FEW_COMPILATIONS;
            unit.earned.set(if earned == Effort::Moderate && is_small_program { Effort::Full } else { earned });
            self.stats.counters.add(Counter::Promotions, 1);
        }
        unit.gauge.fill(self.calls_per_tank().min(PATIENCE));
    }

    /// At a call that has found the tank empty.
    pub(crate) fn promote_at_call(&self, cx: &mut Cx, unit: Gc<Unit>) {
        let was_promoted = unit.is_promoted();
        self.promote(unit);
        self.stats.compiling(|| promote_surroundings(cx, unit));
        // Once its caller has inlined a block or an iterator, that may never be called again. So it waits for another tank.
        let is_inlined_soon = unit.target.code.parent.is_some() || unit.target.code.body.has_yield;
        if is_inlined_soon && !was_promoted && !self.config.waits_for_compiler() {
            return self.fill_tank(unit);
        }
        unit.is_stale.set(true);
        self.replace_if_stale(cx, unit);
    }
}

/// A hot block is best inlined where it is written, however seldom that code is called. So that is promoted with it.
fn promote_surroundings(cx: &Cx, unit: Gc<Unit>) {
    for outer in std::iter::successors(Some(unit.target.holder()), |code| code.parent) {
        let history = CompileHistory::of(cx, outer);
        history.earn(unit.earned.get());
        history.for_each_unit(|other| {
            if !other.is_promoted() {
                other.gauge.inherit(unit.earned.get());
            }
        });
    }
}

/// A loop has left its promoted unit. It goes on in the interpreter, which asks for the loop of one of these frames.
pub fn promote_from_loop(cx: &Cx, unit: Gc<Unit>, state: &FrameState) {
    unit.is_stale.set(true);
    promote_surroundings(cx, unit);
    let blocks = state.frames.iter().filter_map(|frame| Some(frame.passes?.0));
    for code in state.frames.iter().map(|frame| frame.code).chain(blocks).filter(|code| !code.body().is_hidden()) {
        CompileHistory::of(cx, code.open(cx)).earn(unit.earned.get());
    }
}

//! When machine code goes: once an assumption is broken, once nothing refers to it, or to make room.
//!
//! A unit is a cell. Its history refers to it until it is retired, and a running activation through its record, so
//! the collector frees its code exactly when that can never run again.

use lazuli_interp::abi::{Change, Cx, Gc, Survivors, Trace, Tracer};
use rustc_hash::FxHashMap;

use super::assumption::Assumption;
use super::jobs::Pending;
use super::unit::Unit;
use crate::Jit;
use crate::backend::{MachineCode, Region, Ticket};
use crate::stats::Counter;

type Dependent = (Gc<Unit>, Assumption);

#[derive(Default)]
pub struct Units {
    /// Weak, and oldest first.
    all: Vec<Gc<Unit>>,
    /// The first so many are old. The others are kept through a collection, so that only a full one has to look.
    old: usize,
    pending: FxHashMap<Ticket, Pending>,
    /// Weak. A unit keeps alive what its assumptions name.
    dependents: FxHashMap<Change, Vec<Dependent>>,
}

// SAFETY: it forgets the units that it has left to die.
unsafe impl Trace for Units {
    fn trace(&self, tracer: &mut Tracer) {
        self.all[self.old..].trace(tracer);
        for job in self.pending.values() {
            job.unit.trace(tracer);
            job.kept.values.trace(tracer);
        }
    }
}

impl Units {
    pub fn add(&mut self, ticket: Ticket, job: Pending) {
        self.all.push(job.unit);
        self.pending.insert(ticket, job);
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn pending(&mut self, ticket: Ticket) -> Option<&mut Pending> {
        self.pending.get_mut(&ticket)
    }

    pub fn end_pending(&mut self, ticket: Ticket) {
        self.pending.remove(&ticket);
    }

    pub fn register(&mut self, cx: &Cx, unit: Gc<Unit>, assumptions: Vec<Assumption>) {
        for assumption in assumptions {
            // Most changes threaten one unit.
            self.dependents
                .entry(assumption.threat(cx))
                .or_insert_with(|| Vec::with_capacity(1))
                .push((unit, assumption));
        }
    }

    pub fn forget_dead(&mut self, survivors: &Survivors) {
        if survivors.is_full() {
            let is_live = |unit: &Gc<Unit>| survivors.contains(unit.value().bits() as *const u8);
            self.all.retain(is_live);
            self.dependents.retain(|_, dependents| {
                dependents.retain(|(unit, _)| is_live(unit));
                dependents.shrink_to_fit();
                !dependents.is_empty()
            });
        }
        self.old = self.all.len();
    }
}

impl Jit {
    pub(crate) fn invalidate_dependents(&self, cx: &Cx, change: Change) {
        if change == Change::Everything {
            let all = self.units.borrow().all.clone();
            return all.into_iter().for_each(|unit| self.invalidate(cx, unit, change));
        }
        let Some(mut dependents) = self.units.borrow_mut().dependents.remove(&change) else { return };
        dependents.retain(|&(unit, assumption)| {
            if !unit.is_invalid() && !assumption.holds(cx) {
                self.invalidate(cx, unit, change);
            }
            !unit.is_invalid()
        });
        if !dependents.is_empty() {
            self.units.borrow_mut().dependents.insert(change, dependents);
        }
    }

    fn invalidate(&self, cx: &Cx, unit: Gc<Unit>, change: Change) {
        if !unit.is_invalid() {
            unit.mark_invalid();
            self.stats.counters.add(Counter::Invalidations, 1);
            if self.config.reports {
                let culprit = self.stats.locator.get().and_then(|locate| locate(cx));
                self.stats.count_invalidation(cx, unit, change, culprit);
            }
            self.retire(cx, unit, |history| history.losses += 1);
        }
    }

    /// Installs code. At the limit, dead code is freed first. If little is, the older half of the rest goes too, and
    /// whatever of that is still hot is compiled again.
    pub(crate) fn find_room(&self, cx: &mut Cx, code: &MachineCode, name: &str) -> Option<Region> {
        let install = || self.backend.borrow_mut().install(code, name);
        if code.bytes.len() > self.config.mem_size / 2 {
            return None;
        }
        install().or_else(|| {
            (!cx.gc_is_disabled).then_some(())?;
            self.stats.counters.add(Counter::CodeCollections, 1);
            cx.collect_garbage(true);
            let is_crowded = self.backend.borrow().code_size() > self.config.mem_size / 4 * 3;
            (!is_crowded).then(install).flatten().or_else(|| {
                self.retire_older_half(cx);
                cx.collect_garbage(true);
                install()
            })
        })
    }

    #[inline(never)]
    fn retire_older_half(&self, cx: &Cx) {
        let mut installed = self.units.borrow().all.clone();
        installed.retain(|unit| unit.address.get() != 0 && !unit.is_retired.get());
        installed.truncate(installed.len().div_ceil(2));
        installed.into_iter().for_each(|unit| self.retire(cx, unit, |history| history.losses += 1));
    }
}

//! When to collect, and how much.
//!
//! A collection is due once a budget of new bytes is spent. While little survives, the budget is small enough for
//! the nursery to stay in cache. When much does, it doubles, to give cells more time to die.
//!
//! After a full collection the heap gets *room* in proportion to its survivors, which the nursery and what is promoted
//! share. So a large nursery shrinks as the old cells grow, and a collection is full once they have taken most of the
//! room. That keeps the cost of marking proportional to what is promoted.

use crate::limit::Limit;

const MIB: usize = 1 << 20;
const MIN_BUDGET: usize = 2 * MIB;
/// The budget may grow to the room that is left, within these bounds.
const BUDGET_CEILING: (usize, usize) = (4 * MIB, 64 * MIB);
/// The least growth of the old heap that is worth a full collection.
const MIN_GROWTH: usize = 2 * MIB;
/// The least debt that is.
const MIN_DEBT: usize = 8 * MIB;
/// What tracing a held cell once more adds to the debt.
const HELD_CELL_DEBT: usize = 16;
/// Under stress, one collection in this many is full.
const STRESS_FULL_PERIOD: usize = 8;

pub(crate) struct Policy {
    pub limit: Limit,
    stress: Option<usize>,
    budget: usize,
    /// Bytes of cells since the last collection.
    young_bytes: usize,
    /// Bytes outside the heap since the last collection.
    external_bytes: usize,
    /// Allocations since the last collection. Exact only under stress.
    allocations: usize,
    /// Bytes of cells before the last collection.
    earlier_bytes: u64,
    /// What survived the last full collection.
    live_bytes: usize,
    /// Whether the budget would be larger if there were room.
    is_cramped: bool,
    /// Costs that the size of the old heap does not show and only a full collection can end: external memory that
    /// may belong to dead old cells, and held cells.
    debt: usize,
    /// What the survivors of the last full collection owned outside the heap.
    old_external_bytes: usize,
    minors_since_full: usize,
    /// What the last minor collection promoted, which the next one is taken to repeat.
    promoted: usize,
    /// The blocks that it freed. Those of a large cell can have twice its size.
    freed_block_bytes: usize,
}

/// What a collection found.
pub(crate) struct Outcome {
    pub is_full: bool,
    pub old_bytes_before: usize,
    pub old_bytes: usize,
    pub held_cells: usize,
    pub freed_block_bytes: usize,
}

impl Policy {
    pub fn new(stress: Option<usize>, max_bytes: Option<usize>) -> Policy {
        Policy {
            limit: Limit::new(max_bytes),
            stress,
            budget: MIN_BUDGET,
            young_bytes: 0,
            external_bytes: 0,
            allocations: 0,
            earlier_bytes: 0,
            live_bytes: 0,
            is_cramped: false,
            debt: 0,
            old_external_bytes: 0,
            minors_since_full: 0,
            promoted: 0,
            freed_block_bytes: 0,
        }
    }

    pub fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    pub fn set_stress(&mut self, stress: Option<usize>) {
        (self.stress, self.allocations) = (stress, 0);
    }

    pub fn charge(&mut self, bytes: usize) {
        self.young_bytes += bytes;
        self.allocations += 1;
    }

    pub fn refund(&mut self, bytes: usize) {
        self.young_bytes -= bytes;
    }

    pub fn charge_external(&mut self, bytes: usize) {
        self.external_bytes = self.external_bytes.saturating_add(bytes);
        self.debt = self.debt.saturating_add(bytes);
        self.limit.charge_external(bytes);
    }

    pub fn release_external(&mut self, bytes: usize) {
        self.external_bytes = self.external_bytes.saturating_sub(bytes);
        self.debt = self.debt.saturating_sub(bytes);
        self.limit.release_external(bytes);
    }

    pub fn set_external_bytes(&mut self, bytes: usize) {
        self.old_external_bytes = bytes;
        self.limit.set_external_bytes(bytes);
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.earlier_bytes + self.young_bytes as u64
    }

    pub fn is_due(&self) -> bool {
        self.young_bytes.saturating_add(self.external_bytes) >= self.budget
            || self.limit.is_due()
            || self.stress.is_some_and(|period| self.allocations >= period.max(1))
    }

    /// The size of the old heap that calls for a full collection. A small nursery leaves its share of the room unused.
    fn old_limit(&self) -> usize {
        let growth = if self.is_cramped { self.live_bytes * 3 / 4 } else { self.live_bytes / 2 };
        self.live_bytes + growth.max(MIN_GROWTH)
    }

    pub fn wants_full(&self, old_bytes: usize) -> bool {
        // One promotion too many would nearly double a small heap.
        old_bytes + self.promoted.min(MIN_GROWTH * 3 / 4) >= self.old_limit()
            || self.limit.needs_full()
            || self.old_debt() >= ((old_bytes + self.old_external_bytes) / 2).max(MIN_DEBT)
            || self.is_stressed() && self.minors_since_full + 1 >= STRESS_FULL_PERIOD
    }

    /// The debt that a minor collection has had its chance to end.
    fn old_debt(&self) -> usize {
        self.debt.saturating_sub(self.external_bytes)
    }

    /// The free memory that the heap is likely to use again before the next full collection.
    pub fn reserve(&self, old_bytes: usize) -> usize {
        let nursery = self.freed_block_bytes.clamp(self.budget, 2 * self.budget);
        let wanted = nursery + self.old_limit().saturating_sub(old_bytes);
        if self.limit.is_starved() { 0 } else { wanted.min(self.limit.room()) }
    }

    /// Starts the next period.
    pub fn record(&mut self, outcome: &Outcome) {
        let old_bytes = outcome.old_bytes;
        if outcome.is_full {
            self.live_bytes = old_bytes;
            (self.debt, self.minors_since_full) = (0, 0);
        } else {
            self.debt = self.debt.saturating_add(outcome.held_cells * HELD_CELL_DEBT);
            self.minors_since_full += 1;
            let promoted = old_bytes - outcome.old_bytes_before;
            (self.promoted, self.freed_block_bytes) = (promoted, outcome.freed_block_bytes);
            // Where nearly all survives, the heap is growing, and more room would only put off finding its garbage.
            let is_short_lived = (self.budget / 16..self.budget * 3 / 4).contains(&promoted);
            self.is_cramped = is_short_lived && self.live_bytes < BUDGET_CEILING.1;
            if promoted > self.budget / 16 {
                self.budget *= 2;
            } else if promoted < self.budget / 64 {
                self.budget -= self.budget / 8;
            }
        }
        let room = if self.is_cramped { (self.live_bytes * 2).saturating_sub(old_bytes) } else { old_bytes / 2 };
        if outcome.is_full && self.is_cramped {
            self.budget = room;
        }
        self.budget = self.budget.clamp(MIN_BUDGET, room.clamp(BUDGET_CEILING.0, BUDGET_CEILING.1));
        self.earlier_bytes += self.young_bytes as u64;
        (self.young_bytes, self.external_bytes, self.allocations) = (0, 0, 0);
    }
}

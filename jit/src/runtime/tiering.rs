//! Decides when to compile, how boldly, and when exits have shown that the code should be made again.

use std::time::Duration;

use lazuli_interp::abi::{self, Block, Code, Cx, Frame, Gc, LoopEntry};
use smallvec::SmallVec;

use super::history::{CompileHistory, History};
use super::promotion;
use super::unit::{LoopHead, Target, Unit};
use crate::frontend::{Caution, Effort};
use crate::hir::frame_state::{BLAME_OF_HOISTING, Exit, FrameState, Reason};
use crate::stats::{Counter, Topic};
use crate::{Jit, Mode};

/// After this many failed compilations of a body, paths that have not run are compiled too.
const COMPILE_EVERY_PATH: u32 = 6;
/// After this many, nothing is guessed without a slow path.
const GUESS_NOTHING: u32 = 12;
/// How many more calls or iterations the interpreter makes before it looks for finished code again.
const PATIENCE: u32 = 64;
/// An exit costs more than interpreting, so stale code does not wait for its successor for ever.
const MOST_EXITS: u32 = 4000;
/// Graphs take memory and go stale, so only hotter code joins a longer queue.
const SHORT_QUEUE: usize = 32;
/// Code that is merely warm is compiled only while the compiler has taken less than one part in so many of the time.
const TIME_SHARE: u32 = 10;
/// A program that has run for this long is likely to go on, and gives the compiler up to half of its further time.
const LONG_RUN: Duration = Duration::from_millis(400);
/// What a job is charged until its time is known, so that a burst of them stays within the share too.
const COST_OF_QUEUED: Duration = Duration::from_micros(300);
/// Interpreting a body for this many more turns of `PATIENCE` costs about what compiling it does.
const HEAT_BEYOND_SHARE: u32 = 64;
/// In microseconds. Code that has cost a multiple of it must be as many times hotter to be compiled again.
const USUAL_COST: u32 = 1000;
/// A body beyond either stays interpreted, since liveness takes their product. An exit also rebuilds a frame with no
/// check of the stack, so that must be a small one.
const MOST_INSTRUCTIONS: usize = 250_000;
const MOST_REGISTERS: u16 = abi::MOST_SMALL_REGISTERS;
const LONG_BODY: usize = 300;
const FREE_LOOPS: u32 = 8;
const MOST_DOUBLINGS: u32 = 8;

/// How much time the compiler may have taken, once the program has run for so long.
fn allowance(elapsed: Duration) -> Duration {
    elapsed.min(LONG_RUN) / TIME_SHARE + elapsed.saturating_sub(LONG_RUN) / 2
}

/// A loop is compiled with all that follows it. So after a long body's first few, each must be earned with twice as many
/// interpreted rounds as the one before.
fn is_affordable(cx: &Cx, Target { code, entry }: Target, is_first_try: bool) -> bool {
    let (size, rounds) = (code.body.ops.len(), code.profile.iterations.get());
    if size > MOST_INSTRUCTIONS || code.register_count > MOST_REGISTERS {
        return false;
    }
    if entry.is_none() || size < LONG_BODY || !is_first_try {
        return true;
    }
    let history = CompileHistory::of(cx, code);
    let price =
        history.loops_compiled.get().checked_sub(FREE_LOOPS).map_or(0, |earlier| size << earlier.min(MOST_DOUBLINGS));
    let is_earned = rounds.wrapping_sub(history.rounds_at_last_loop.get()) as usize >= price;
    if is_earned {
        history.loops_compiled.update(|count| count + 1);
        history.rounds_at_last_loop.set(rounds);
    }
    is_earned
}

/// A block's code, and while that is the core library's, the code of the block that it yields to.
fn blocks_behind(first: Option<Block>) -> SmallVec<[Code; 8]> {
    let next = |block: &Block| block.callee().parent.filter(|_| block.code().body.is_hidden())?.home().block();
    std::iter::successors(first, next).take(8).map(Block::code).collect()
}

impl Jit {
    pub(crate) fn compile_body(&self, cx: &mut Cx, code: Code) {
        if self.config.excludes(cx, code) {
            return;
        }
        let ask_again_after = |calls| code.profile.next_check.set(code.profile.calls.get().saturating_add(calls));
        ask_again_after(PATIENCE);
        self.install_finished(cx);
        // Once a caller that inlines it is installed, it may never be called again.
        let inlined_by = CompileHistory::existing(code).and_then(|history| history.inlined_by.get());
        let own = History::of(cx, Target { code, entry: None }).next.and_then(|unit| unit.ticket.get());
        match inlined_by.filter(|&ticket| self.config.mode == Mode::Tiered && Some(ticket) != own) {
            Some(ticket) if self.backend.borrow_mut().urge(ticket) => {}
            Some(_) => CompileHistory::of(cx, code).inlined_by.set(None),
            None => _ = self.code_for(cx, Target { code, entry: None }, &[]),
        }
    }

    pub(crate) fn compile_loop(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry> {
        let (code, profile) = (frame.code(), &frame.code().get().profile);
        if self.config.excludes(cx, code) {
            profile.next_loop_check.set(u32::MAX);
            return None;
        }
        let blocks = blocks_behind(frame.block().filter(|_| code.body.is_iterator()));
        let (block, last_block) = (blocks.first().copied(), blocks.last().copied());
        let target = Target { code, entry: Some(LoopHead { pc, is_kept: frame.is_on_heap(), block, last_block }) };
        // An iterator is hot as a whole long before each of its blocks is.
        let is_worth_it = last_block.is_none_or(|block| block.profile.calls.get() >= cx.thresholds.calls);
        self.install_finished(cx);
        let Some(address) = is_worth_it.then(|| self.code_for(cx, target, &blocks)).flatten() else {
            let wait = if self.config.mode == Mode::Tiered { PATIENCE } else { 2 };
            profile.next_loop_check.set(profile.iterations.get().saturating_add(wait));
            return None;
        };
        self.stats.counters.add(Counter::LoopEntries, 1);
        // SAFETY: the code was compiled as a loop's entry. Its history keeps it until it runs, and then it keeps itself.
        Some(unsafe { std::mem::transmute::<usize, LoopEntry>(address) })
    }

    /// The target's machine code, if it has any. Starts a compilation if it has none that is good.
    fn code_for(&self, cx: &mut Cx, target: Target, blocks: &[Code]) -> Option<usize> {
        if cx.is_traced(target.code) {
            return None;
        }
        let history = History::of(cx, target);
        if let Some(ticket) = history.next.and_then(|unit| unit.ticket.get()) {
            self.backend.borrow_mut().urge(ticket);
        } else if history.installed.is_none_or(|unit| unit.is_stale.get()) {
            let heat = history.heat.saturating_add(1);
            History::update(cx, target, |history| history.heat = heat);
            let has_turn = self.has_turn(heat / history.installed.map_or(1, |old| old.cost.get() / USUAL_COST).max(1));
            let is_possible = history.failures < 2 * GUESS_NOTHING;
            if has_turn && is_possible && is_affordable(cx, target, history.failures == 0) {
                self.start_compiling(cx, target, blocks);
                self.install_finished(cx);
            }
        }
        History::of(cx, target).installed.map(|unit| unit.address.get())
    }

    /// While the compiler has had more than its share of the time, or has a long queue, code must be hotter.
    fn has_turn(&self, heat: u32) -> bool {
        let queued = self.backend.borrow().queue_length();
        let is_within_share =
            || self.time_spent.get() + COST_OF_QUEUED * queued as u32 <= allowance(self.started.elapsed());
        (self.config.waits_for_compiler() || heat >= HEAT_BEYOND_SHARE || is_within_share())
            && queued < SHORT_QUEUE + heat as usize
    }

    /// After an exit, once the interpreter has seen the rest of the call. A loop is asked for again anyway.
    pub(crate) fn replace_if_stale(&self, cx: &mut Cx, unit: Gc<Unit>) {
        if unit.is_stale.get() && !unit.is_retired.get() && unit.target.entry.is_none() {
            self.stats.compiling(|| {
                self.install_finished(cx);
                self.code_for(cx, unit.target, &[]);
            });
        }
    }

    fn start_compiling(&self, cx: &Cx, target: Target, blocks: &[Code]) {
        let (unit, history) = (Unit::new(cx, target, None), History::of(cx, target));
        let caution = match history.failures {
            GUESS_NOTHING.. => Caution::GuessNothing,
            COMPILE_EVERY_PATH.. => Caution::EveryPath,
            _ if self.config.mode == Mode::All => Caution::EveryPath,
            _ => Caution::Normal,
        };
        History::update(cx, target, |history| (history.next, history.heat) = (Some(unit), 0));
        let effort = if self.config.has_quick_tier() {
            CompileHistory::of(cx, target.holder()).effort.get()
        } else {
            Effort::Full
        };
        self.start_job(cx, unit, blocks, caution, effort, history.heat);
    }

    /// Stops entering a unit. The interpreter gathers more profile before the next try: longer each time.
    pub(crate) fn retire(&self, cx: &Cx, unit: Gc<Unit>, record: impl FnOnce(&mut History)) {
        if unit.is_retired.replace(true) {
            return;
        }
        if let Some(ticket) = unit.ticket.take() {
            self.backend.borrow_mut().cancel(ticket);
        }
        let tries = History::update(cx, unit.target, |history| {
            history.next.take_if(|next| *next == unit);
            // If its successor has failed, a stale unit goes too.
            history.installed.take().inspect(|installed| installed.is_retired.set(true));
            record(history);
            history.failures.saturating_add(history.losses)
        });
        let wait = if self.config.mode == Mode::Tiered { 32 << tries.min(14) } else { (1 << (tries / 2).min(14)) - 1 };
        let profile = &unit.target.code.profile;
        if unit.target.entry.is_none() {
            unit.target.code.reset_entry();
            profile.next_check.set(profile.calls.get().saturating_add(wait));
        } else {
            profile.next_loop_check.set(profile.iterations.get().saturating_add(wait));
        }
    }

    pub(crate) fn note_exit(&self, cx: &Cx, unit: Gc<Unit>, position: u32, exit: &Exit, state: &FrameState) {
        if exit.reason == Reason::Interrupt && unit.is_promoted() {
            return promotion::promote_from_loop(cx, unit, state);
        }
        self.stats.counters.add(Counter::SideExits, 1);
        if let Some(period) = self.config.exit_every.filter(|_| self.guards_until_exit.get() == 0) {
            return self.guards_until_exit.set(period.into());
        }
        let is_first = !unit.taken_exits.borrow().contains(&position);
        if is_first {
            unit.taken_exits.borrow_mut().push(position);
        }
        let (code, pc, unit) = (exit.place.0.open(cx), exit.place.1, Unit::root(unit));
        if self.config.counts {
            self.stats.count_once(cx, Topic::Exit, (code, pc), exit.reason.describe().into());
        }
        if exit.reason.blame() == 0 || unit.is_retired.get() {
            return;
        }
        if is_first {
            let history = CompileHistory::of(cx, code);
            let mut blames = history.blame.borrow_mut();
            let blame =
                blames.entry(if exit.reason == Reason::Hoisted { pc | BLAME_OF_HOISTING } else { pc }).or_default();
            *blame = blame.saturating_add(exit.reason.blame());
        }
        unit.exit_count.update(|count| count + 1);
        let (history, is_tiered) = (History::of(cx, unit.target), self.config.mode == Mode::Tiered);
        if unit.exit_count.get() > MOST_EXITS {
            self.retire(cx, unit, |_| {});
        } else if unit.exit_count.get() > if is_tiered { 8 << history.failures.min(6) } else { 1 } {
            History::update(cx, unit.target, |history| history.failures += u32::from(!unit.is_stale.replace(true)));
        }
    }
}

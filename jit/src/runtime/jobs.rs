//! The VM's side of a compilation: it takes the snapshot, answers the job's questions, and installs the result.

use std::time::{Duration, Instant};

use lazuli_interp::abi::{self, CallSite, CodeEntry, Cx, Gc, InlinedFrame};

use super::directory::Listing;
use super::history::History;
use super::unit::{Installed, Target, Unit};
use crate::backend::{Compiled, Ending, Message, Work};
use crate::frontend::{self, Caution, Effort, Request, Start};
use crate::hir::Addresses;
use crate::profile::{Kept, Snapshot, Vm};
use crate::stats::{Counter, Topic};
use crate::{Jit, dump};

/// A job that has not ended. A unit that is retired meanwhile stays here, since the job may still be reading.
pub struct Pending {
    pub unit: Gc<Unit>,
    pub kept: Kept,
}

impl Jit {
    pub(super) fn start_job(
        &self,
        cx: &Cx,
        unit: Gc<Unit>,
        blocks: &[abi::Code],
        caution: Caution,
        effort: Effort,
        heat: u32,
    ) {
        let (started, ticket, mut kept) = (Instant::now(), self.backend.borrow_mut().new_ticket(), Kept::default());
        unit.is_quick.set(effort == Effort::Quick);
        let mut vm = Vm { cx, jit: self, ticket, kept: &mut kept, snapshot: Snapshot::default() };
        let request = Request {
            config: self.config.clone(),
            passes: self.config.passes(effort == Effort::Quick),
            start: vm.start_of(unit),
            counters: self.stats.counters.address(),
            work_counter: self.config.reports.then(|| self.stats.tier(unit).work.as_ptr() as usize),
            effort,
            caution,
            blocks: blocks.iter().map(|&block| vm.handle(block)).collect(),
        };
        frontend::take_snapshot(&mut vm, &request);
        let work = Work { request, snapshot: vm.snapshot };
        unit.ticket.set(Some(ticket));
        self.units.borrow_mut().add(ticket, Pending { unit, kept });
        self.backend.borrow_mut().submit(ticket, work, heat);
        self.spend(unit, started.elapsed());
    }

    fn spend(&self, unit: Gc<Unit>, time: Duration) {
        self.stats.tier(unit).compile_time.update(|spent| spent + time);
        self.time_spent.update(|spent| spent + time);
        self.stats.counters.add(Counter::CompileTime, time.as_nanos() as u64);
    }

    /// It runs no Ruby and collects nothing, so any poll can.
    pub(crate) fn answer_questions(&self, cx: &Cx) {
        loop {
            let Some((ticket, question)) = self.backend.borrow_mut().next_question() else { break };
            let wanted = self
                .units
                .borrow_mut()
                .pending(ticket)
                .filter(|job| !job.unit.is_retired.get())
                .map(|job| std::mem::take(&mut job.kept));
            // Dropping the question ends the job.
            let Some(mut kept) = wanted else { continue };
            question(cx, self, &mut kept);
            if let Some(job) = self.units.borrow_mut().pending(ticket) {
                job.kept = kept;
            }
        }
    }

    pub(super) fn install_finished(&self, cx: &mut Cx) {
        loop {
            self.answer_questions(cx);
            let Some(message) = self.backend.borrow_mut().next_message(self.config.waits_for_compiler()) else { break };
            let Message::Ended { ticket, ending, time } = message else { continue };
            let Some(unit) = self.units.borrow_mut().pending(ticket).map(|job| job.unit) else { continue };
            self.spend(unit, time);
            unit.ticket.set(None);
            unit.cost.set(time.as_micros().try_into().unwrap_or(u32::MAX));
            match ending {
                _ if unit.is_retired.get() => {}
                Ending::Compiled(parts) => self.install_unit(cx, ticket, unit, parts),
                Ending::Abandoned => self.retire(cx, unit, |history| history.losses += 1),
                Ending::Refused => {
                    self.count_failure(cx, unit, "Cranelift refused it, or its frame is too large");
                    self.retire(cx, unit, |history| history.failures += 1);
                }
                Ending::Faulted => {
                    self.count_failure(cx, unit, "the compiler met a fault of its own");
                    self.retire(cx, unit, |history| history.failures = u32::MAX);
                }
            }
            self.units.borrow_mut().end_pending(ticket);
        }
    }

    fn count_failure(&self, cx: &Cx, unit: Gc<Unit>, reason: &str) {
        self.stats.counters.add(Counter::Failures, 1);
        if self.config.counts {
            let place = (unit.target.code, unit.target.entry.map_or(0, |head| head.pc));
            self.stats.count_once(cx, Topic::Failure, place, reason.into());
        }
    }

    /// The first part is the unit's own, and the others are its clones.
    fn install_unit(&self, cx: &mut Cx, ticket: u64, unit: Gc<Unit>, parts: Vec<Compiled>) {
        let assumptions: Vec<_> = parts.iter().flat_map(|part| part.tables.assumptions.iter().copied()).collect();
        if let Some(broken) = assumptions.iter().find(|assumption| !assumption.holds(cx)) {
            self.stats.counters.add(Counter::Invalidations, 1);
            if self.config.reports {
                self.stats.count_invalidation(cx, unit, broken.threat(cx), None);
            }
            return self.retire(cx, unit, |history| history.losses += 1);
        }
        let mut caches = self.units.borrow_mut().pending(ticket).map(|job| std::mem::take(&mut job.kept.caches));
        for part in parts {
            if self.place(cx, part, caches.take().unwrap_or_default()).is_none() {
                return self.retire(cx, unit, |history| history.losses += 1);
            }
        }
        self.units.borrow_mut().register(cx, unit, assumptions);
        self.fill_tank(unit);
        self.stats.counters.add(Counter::Compiled, 1);
        self.stats.tier(unit).compilations.update(|count| count + 1);
        if unit.is_retired.get() {
            return;
        }
        History::update(cx, unit.target, |history| {
            history.next = None;
            history.installed.replace(unit).inspect(|old| old.is_retired.set(true));
        });
        if unit.target.entry.is_none() {
            // SAFETY: the code has the convention of Ruby code, and its history keeps it for as long as it is the entry.
            unit.target.code.entry.set(unsafe { std::mem::transmute::<usize, CodeEntry>(unit.address.get()) });
        }
    }

    fn place(&self, cx: &mut Cx, part: Compiled, caches: Vec<std::rc::Rc<abi::caches::Cache>>) -> Option<()> {
        let Compiled { unit, code, exits, source_map, offsets, price, tables, listing } = part;
        let unit = unit.open(cx);
        listing.inspect(|listing| dump::print_clif(cx, unit, listing));
        let title = self.config.writes_perf_map.then(|| dump::title(cx, unit));
        let region = self.find_room(cx, &code, title.as_deref().unwrap_or("compiled Ruby"))?;
        title.inspect(|title| dump::add_to_perf_map(title, region.address(), code.bytes.len()));

        self.stats.tier(unit).code_bytes.update(|bytes| bytes + code.bytes.len());
        let lazy_frames = tables.sites.iter().filter(|site| site.builtin.is_some()).count();
        self.stats.counters.add(Counter::LazyFrameSites, lazy_frames as u64);
        for finding in tables.findings {
            let (place, reason) = ((finding.place.0.open(cx), finding.place.1), (finding.reason)(cx));
            self.stats.add_count(cx, finding.topic, place, reason, finding.count);
        }
        let sites = tables.sites.into_iter().map(|site| CallSite {
            first_frame: site.first_frame,
            frame_count: site.frame_count,
            builtin: site.builtin.map(|method| method.open(cx)),
            stores_callee: site.stores_callee,
            specials: site.specials,
            lookups: site.lookups,
        });
        let frames = tables.frames.into_iter().map(|InlinedFrame { code, pc, frame_offset, home }| InlinedFrame {
            code: code.open(cx),
            pc,
            frame_offset,
            home,
        });
        unit.sites.set(sites.collect(), frames.collect());
        unit.gauge.price.set(price);
        Unit::install(
            unit,
            Installed {
                listing: Listing::new(&self.directory, region.address(), code.bytes.len(), unit),
                region,
                source_map,
                exits,
                counts: tables.counts,
                _hints: tables.hints,
                offsets,
                referenced: tables.referenced.into(),
                caches: caches.into(),
            },
        );
        Some(())
    }
}

impl Vm<'_> {
    fn start_of(&mut self, unit: Gc<Unit>) -> Start {
        let addresses = Addresses {
            alarm: self.cx.interrupter.alarm_address(),
            trampoline: 0,
            unit: unit.value().bits() as usize,
            sites: &raw const unit.sites as usize,
            validity: Unit::root(unit).validity_address(),
            guards_until_exit: self.jit.config.exit_every.map(|_| self.jit.guards_until_exit.as_ptr() as usize),
            fuel: Some(unit.gauge.fuel.as_ptr() as usize),
        };
        let head = unit.target.entry.map(|head| frontend::LoopHead {
            pc: head.pc,
            is_kept: head.is_kept,
            block: head.block.map(|block| self.handle(block)),
        });
        Start {
            unit: self.handle(unit),
            code: self.handle(unit.target.code),
            head,
            addresses,
            entry_cell: unit.address.as_ptr() as usize,
        }
    }

    /// For a copy of `code` that only `caller` calls.
    pub fn start_clone(&mut self, code: abi::Code, caller: Gc<Unit>) -> Start {
        self.start_of(Unit::new(self.cx, Target { code, entry: None }, Some(caller)))
    }
}

//! The optimizing compiler of Lazuli. `docs/architecture.md` describes its two layers.
//!
//! This file decides when to compile, and when to throw code away. This crate is internal to Lazuli.

mod backend;
mod build;
mod dead_code;
mod deopt;
mod flow;
mod ir;
mod runtime;
mod stats;
mod unit;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use backend::Backend;
use build::Caution;
use lazuli_interp::bytecode::Opcode;
use lazuli_interp::call::Entry;
use lazuli_interp::frame::Frame;
use lazuli_interp::tier::{Change, LoopEntry, Thresholds, Tier};
use lazuli_interp::{Class, Code, Cx, Gc, Method, Native, Trace, Tracer, Value};
use rustc_hash::FxHashMap;
use stats::{Counter, Counters};
use unit::{Exit, LoopHead, Reason, Target, Unit};

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    /// Compiles what is hot, in the background.
    #[default]
    Tiered,
    /// Compiles everything after its first few runs, and waits for the compiler.
    Eager,
    /// Compiles every body before its first run.
    All,
}

#[derive(Clone, Default)]
pub struct Config {
    pub mode: Mode,
    /// Whether compiled code counts its calls.
    pub counts: bool,
    /// Prints the bytecode and IR of the bodies with this name.
    pub dump: Option<String>,
}

/// After this many failed compilations of a body, paths that have not run are compiled too.
const COMPILE_EVERY_PATH: u32 = 6;
/// After this many, nothing is guessed without a slow path.
const GUESS_NOTHING: u32 = 12;
/// The builder recurses as it inlines.
const STACK_TO_COMPILE: usize = 160 * 1024;
/// How many more calls or iterations the interpreter makes before it looks for finished code again.
const PATIENCE: u32 = 64;

/// A fault in the compiler leaves the body interpreted. With debug assertions it ends the process, so that tests see it.
fn contain_faults<T>(compile: impl FnOnce() -> T) -> Option<T> {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile)).ok();
    if cfg!(debug_assertions) && result.is_none() {
        std::process::abort();
    }
    result
}

/// The cells that a unit's code and tables refer to.
#[derive(Trace)]
struct Referenced(Vec<Value>);

impl Native for Referenced {}

#[derive(Default)]
struct History {
    /// The unit that is installed or being compiled.
    current: Option<Rc<Unit>>,
    /// How many were retired for their exits.
    failures: u32,
    invalidations: u32,
}

type Dependent = (Rc<Unit>, Option<(Class, Option<Method>)>);

pub struct Jit {
    config: Config,
    counters: Box<Counters>,
    backend: RefCell<Backend>,
    /// Every unit ever made, since any may still be on a stack.
    units: RefCell<Vec<(Rc<Unit>, Gc<Referenced>)>>,
    histories: RefCell<FxHashMap<Target, History>>,
    dependents: RefCell<FxHashMap<Change, Vec<Dependent>>>,
    /// How badly guesses have gone at each instruction.
    blame: RefCell<FxHashMap<(Code, u32), u8>>,
}

impl Jit {
    /// Gives a VM its JIT. Code that exists already stays interpreted.
    pub fn install(cx: &mut Cx, config: Config) -> Rc<Jit> {
        cx.thresholds = match config.mode {
            Mode::Tiered => Thresholds { calls: 150, iterations: 600 },
            Mode::Eager => Thresholds { calls: 3, iterations: 3 },
            Mode::All => Thresholds { calls: 0, iterations: 3 },
        };
        let jit = Rc::new(Jit {
            config,
            counters: Box::default(),
            backend: RefCell::default(),
            units: RefCell::default(),
            histories: RefCell::default(),
            dependents: RefCell::default(),
            blame: RefCell::default(),
        });
        cx.tier = Some(jit.clone());
        jit
    }

    fn of(cx: &Cx) -> &Jit {
        let tier: &dyn std::any::Any = cx.tier.as_deref().expect("compiled code runs only with a tier");
        tier.downcast_ref().expect("the tier is this JIT")
    }

    /// Each counter's name and value; all zero with no JIT.
    pub fn counters(jit: Option<&Jit>) -> Vec<(&'static str, u64)> {
        jit.map_or_else(|| Counters::default().all(), |jit| jit.counters.all())
    }

    /// The target's machine code, if it is ready. Starts a compilation if there is none.
    fn code_for(&self, cx: &mut Cx, target: Target) -> Option<usize> {
        if cx.is_traced(target.code) {
            return None;
        }
        let current = || self.histories.borrow().get(&target)?.current.clone();
        if let Some(address) = current().and_then(|unit| unit.address.get()) {
            return Some(address);
        }
        if current().is_none() && cx.stack.remaining() > STACK_TO_COMPILE {
            self.start_compiling(cx, target);
        }
        let finished = self.backend.borrow_mut().finished(self.config.mode != Mode::Tiered);
        for (index, outcome) in finished {
            let unit = self.units.borrow()[index].0.clone();
            self.counters.add(Counter::CompileTime, outcome.nanoseconds);
            match outcome.bytes {
                _ if unit.is_retired.get() => {}
                Some(bytes) => self.install_unit(&unit, &bytes),
                None => self.retire(&unit, |history| history.failures += 1),
            }
        }
        current()?.address.get()
    }

    fn start_compiling(&self, cx: &mut Cx, target: Target) {
        let started = Instant::now();
        let failures = self.histories.borrow_mut().entry(target).or_default().failures;
        let Some(trampoline) = self.backend.borrow_mut().trampoline().filter(|_| failures < 2 * GUESS_NOTHING) else {
            return;
        };
        let unit = Rc::new(Unit {
            target,
            is_invalid: false.into(),
            is_retired: false.into(),
            address: None.into(),
            exit_count: 0.into(),
            tables: Default::default(),
        });
        let caution = match failures {
            GUESS_NOTHING.. => Caution::GuessNothing,
            COMPILE_EVERY_PATH.. => Caution::EveryPath,
            _ if self.config.mode == Mode::All => Caution::EveryPath,
            _ => Caution::Normal,
        };
        let counters = self.config.counts.then_some(&*self.counters);
        let build =
            || build::build(cx, &build::Request { unit: &unit, caution, counters, blame: &self.blame.borrow() });
        let Some(mut built) = contain_faults(build) else {
            return self.retire(&unit, |history| history.failures = u32::MAX);
        };
        built.graph.addresses.trampoline = trampoline;
        dead_code::remove(&mut built.graph);
        if self.config.dump.as_ref().is_some_and(|name| *name == target.code.home().body.name.to_string()) {
            let body = &target.code.body;
            eprintln!(
                "{}:{} from {:?}\n{}{}",
                body.source.path,
                body.line,
                target.entry.map(|it| it.pc),
                body.disassemble(),
                built.graph.dump()
            );
        }
        for assumption in built.assumptions {
            self.dependents.borrow_mut().entry(assumption.change).or_default().push((unit.clone(), assumption.lookup));
        }
        self.counters.add(
            Counter::LazyFrameSites,
            built.tables.sites.iter().filter(|site| site.builtin.is_some()).count() as u64,
        );
        unit.tables.get_or_init(|| built.tables);
        self.histories.borrow_mut().entry(target).or_default().current = Some(unit.clone());
        let mut units = self.units.borrow_mut();
        units.push((unit, cx.new_internal(Referenced(built.referenced))));
        self.counters.add(Counter::CompileTime, started.elapsed().as_nanos() as u64);
        self.backend.borrow_mut().submit(units.len() - 1, built.graph);
    }

    fn install_unit(&self, unit: &Unit, bytes: &[u8]) {
        let Some(address) = self.backend.borrow_mut().install(bytes) else {
            return self.retire(unit, |history| history.failures = u32::MAX);
        };
        self.counters.add(Counter::Compiled, 1);
        self.counters.add(Counter::CodeSize, bytes.len() as u64);
        unit.address.set(Some(address));
        if unit.target.entry.is_none() {
            // SAFETY: the code was compiled with the native convention, and is never unmapped before the VM.
            unit.target.code.entry.set(unsafe { std::mem::transmute::<usize, Entry>(address) });
        }
    }

    /// Stops entering a unit. The interpreter gathers more profile before the next try: longer each time.
    fn retire(&self, unit: &Unit, record: impl FnOnce(&mut History)) {
        if unit.is_retired.replace(true) {
            return;
        }
        let mut histories = self.histories.borrow_mut();
        let history = histories.entry(unit.target).or_default();
        history.current = None;
        record(history);
        let tries = history.failures.saturating_add(history.invalidations);
        let wait = if self.config.mode == Mode::Tiered { 32 << tries.min(14) } else { (1 << (tries / 2).min(14)) - 1 };
        let profile = &unit.target.code.profile;
        if unit.target.entry.is_none() {
            unit.target.code.reset_entry();
            profile.next_check.set(profile.calls.get().saturating_add(wait));
        } else {
            profile.next_loop_check.set(profile.iterations.get().saturating_add(wait));
        }
    }

    fn note_exit(&self, unit: &Unit, exit: &Exit) {
        self.counters.add(Counter::SideExits, 1);
        if exit.reason == Reason::Passing || unit.is_retired.get() {
            return;
        }
        if !exit.is_taken.replace(true) {
            let mut blame = self.blame.borrow_mut();
            let blame = blame.entry(exit.place).or_default();
            *blame = blame.saturating_add(if exit.reason == Reason::Check { build::BLAME_FOR_SLOW_PATH } else { 1 });
        }
        unit.exit_count.update(|count| count + 1);
        let failures = self.histories.borrow().get(&unit.target).map_or(0, |history| history.failures);
        if unit.exit_count.get() > if self.config.mode == Mode::Tiered { 8 << failures.min(6) } else { 1 } {
            self.retire(unit, |history| history.failures += 1);
        }
    }

    fn invalidate(&self, unit: &Unit) {
        if !unit.is_invalid.replace(true) {
            self.counters.add(Counter::Invalidations, 1);
            self.retire(unit, |history| history.invalidations += 1);
        }
    }
}

impl Tier for Jit {
    fn code_is_hot(&self, cx: &mut Cx, code: Code) {
        code.profile.next_check.set(code.profile.calls.get().saturating_add(PATIENCE));
        self.code_for(cx, Target { code, entry: None });
    }

    fn loop_is_hot(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry> {
        let (code, profile) = (frame.code(), &frame.code().get().profile);
        let yields = || code.parent.is_none() && code.body.ops.iter().any(|op| op.code == Opcode::Yield);
        let block = frame.block().filter(|_| yields()).map(|block| block.code());
        let target = Target { code, entry: Some(LoopHead { pc, is_kept: frame.is_on_heap(), block }) };
        // An iterator is hot as a whole long before each of its blocks is.
        let is_worth_it = block.is_none_or(|block| block.profile.calls.get() >= cx.thresholds.calls);
        let Some(address) = is_worth_it.then(|| self.code_for(cx, target)).flatten() else {
            let wait = if self.config.mode == Mode::Tiered { PATIENCE } else { 2 };
            profile.next_loop_check.set(profile.iterations.get().saturating_add(wait));
            return None;
        };
        self.counters.add(Counter::LoopEntries, 1);
        // SAFETY: the code was compiled as a loop's entry, and is never unmapped before the VM.
        Some(unsafe { std::mem::transmute::<usize, LoopEntry>(address) })
    }

    fn changed(&self, cx: &Cx, change: Change) {
        if change == Change::Everything {
            return self.units.borrow().iter().for_each(|(unit, _)| self.invalidate(unit));
        }
        let Some(mut dependents) = self.dependents.borrow_mut().remove(&change) else { return };
        dependents.retain(|(unit, lookup)| {
            let holds = matches!((change, *lookup), (Change::Method(name), Some((class, found))) if cx.find_method(class, name) == found);
            if !holds {
                self.invalidate(unit);
            }
            !unit.is_invalid.get()
        });
        self.dependents.borrow_mut().insert(change, dependents);
    }

    fn count_lazy_frame(&self, makes_builtin_frame: bool) {
        self.counters.add(Counter::LazyFrameChecks, 1);
        self.counters.add(Counter::LazyFramePushes, makes_builtin_frame.into());
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.units.borrow().iter().for_each(|(_, referenced)| referenced.trace(tracer));
    }
}

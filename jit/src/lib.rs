//! The optimizing compiler of Lazuli. `docs/architecture.md` describes it, and `docs/tuning.md` its use.
//!
//! On the VM's thread, `runtime` decides what to compile, and `profile` takes a snapshot for it. On a compiler thread,
//! `frontend` makes the IR that `hir` defines, `opt` improves it, `lower` translates it, and `backend` runs Cranelift.
//! This crate is internal to Lazuli.

mod backend;
mod config;
mod dump;
mod frontend;
mod hir;
mod lower;
mod opt;
mod profile;
mod runtime;
mod stats;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backend::Backend;
pub use config::{Config, Dump, Mode, Pass};
use lazuli_interp::abi::{Change, Code, Cx, Frame, LazyFrames, LoopEntry, Survivors, Thresholds, Tier, Trace, Tracer};
use runtime::directory::Directory;
pub use runtime::directory::{Found, Function, Spot, Step};
use runtime::lifetime::Units;
use stats::{Counter, Stats};
pub use stats::{Finding, Place, TierStats, Topic, define};

pub struct Jit {
    config: Arc<Config>,
    stats: Stats,
    lazy_frames: Rc<LazyFrames>,
    backend: RefCell<Backend>,
    units: RefCell<Units>,
    directory: Rc<Directory>,
    started: Instant,
    /// In the compiler, on any thread.
    time_spent: Cell<Duration>,
    /// The guards that may still hold, under `Config::exit_every`.
    guards_until_exit: Cell<u64>,
}

impl Jit {
    /// Gives a VM its JIT. Code that exists already stays interpreted.
    pub fn install(cx: &mut Cx, config: Config) -> Rc<Jit> {
        let calls = config.call_threshold;
        cx.thresholds = match config.mode {
            Mode::Tiered => Thresholds { calls, iterations: calls.saturating_mul(4) },
            Mode::Eager => Thresholds { calls: 3, iterations: 3 },
            Mode::All => Thresholds { calls: 0, iterations: 3 },
        };
        let jit = Rc::new(Jit {
            stats: Stats::default(),
            lazy_frames: cx.lazy_frames.clone(),
            backend: RefCell::new(Backend::new(&config, cx.interrupter.clone())),
            units: RefCell::default(),
            directory: Rc::default(),
            started: Instant::now(),
            time_spent: Cell::default(),
            guards_until_exit: Cell::new(config.exit_every.unwrap_or_default().into()),
            config: Arc::new(config),
        });
        cx.tier = Some(jit.clone());
        jit
    }

    pub fn of(cx: &Cx) -> Option<&Jit> {
        let tier: &dyn std::any::Any = cx.tier.as_deref()?;
        tier.downcast_ref()
    }

    fn shared(cx: &Cx) -> Option<Rc<Jit>> {
        let tier: Rc<dyn std::any::Any> = cx.tier.clone()?;
        tier.downcast().ok()
    }

    /// Each counter's name and value; all zero with no JIT.
    pub fn counters(jit: Option<&Jit>) -> Vec<(&'static str, u64)> {
        let Some(jit) = jit else { return Stats::default().counters.all() };
        jit.stats.counters.set(Counter::CodeSize, jit.backend.borrow().code_size() as u64);
        jit.stats.counters.set(Counter::LazyFrameChecks, jit.lazy_frames.checks.get());
        jit.stats.counters.set(Counter::LazyFramePushes, jit.lazy_frames.pushes.get());
        jit.stats.counters.all()
    }

    /// Unmaps the arenas whose code has all been collected.
    pub fn release_memory(&self) {
        self.backend.borrow_mut().release_memory();
    }

    pub fn reset_counters(&self) {
        self.stats.reset();
        self.lazy_frames.checks.set(0);
        self.lazy_frames.pushes.set(0);
    }
}

impl Tier for Jit {
    fn code_is_hot(&self, cx: &mut Cx, code: Code) {
        self.stats.compiling(|| self.compile_body(cx, code));
    }

    fn loop_is_hot(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry> {
        self.stats.compiling(|| self.compile_loop(cx, frame, pc))
    }

    fn changed(&self, cx: &Cx, change: Change) {
        self.invalidate_dependents(cx, change);
    }

    fn attend(&self, cx: &Cx) {
        self.stats.compiling(|| self.answer_questions(cx));
    }

    fn shut_down(&self) {
        self.backend.borrow_mut().shut_down();
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.units.trace(tracer);
    }

    fn forget_dead(&self, survivors: &Survivors) {
        self.units.borrow_mut().forget_dead(survivors);
    }
}

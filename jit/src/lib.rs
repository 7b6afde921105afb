//! The optimizing compiler of Lazuli. `docs/architecture.md` describes its two layers, and `docs/tuning.md` its use.
//!
//! `build` makes the IR, `passes` finishes it, and `backend` turns it into machine code. `tiering` decides when, and
//! `lifetime` when that code goes. This crate is internal to Lazuli.

mod assumption;
mod backend;
mod build;
mod config;
mod deopt;
mod dump;
mod flow;
mod history;
mod ir;
mod lifetime;
mod passes;
mod promotion;
mod runtime;
mod stats;
mod tiering;
mod unit;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use backend::Backend;
pub use config::{Config, Dump, Mode, Pass};
use lazuli_interp::frame::Frame;
use lazuli_interp::tier::{Change, LoopEntry, Thresholds, Tier};
use lazuli_interp::{Code, Cx, Survivors, Trace, Tracer};
use lifetime::Units;
use stats::{Activity, Counter, Stats};
pub use stats::{Sampler, define, json_report, text_report};

/// A fault in the compiler leaves the body interpreted. With `is_fatal` it ends the process, so that tests see it.
fn contain_faults<T>(is_fatal: bool, compile: impl FnOnce() -> T) -> Option<T> {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile)).ok();
    if is_fatal && result.is_none() {
        std::process::abort();
    }
    result
}

pub struct Jit {
    config: Config,
    stats: Stats,
    backend: RefCell<Backend>,
    units: RefCell<Units>,
    started: Instant,
    /// In both layers of the compiler.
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
            backend: RefCell::new(Backend::new(&config)),
            units: RefCell::default(),
            started: Instant::now(),
            time_spent: Cell::default(),
            guards_until_exit: Cell::new(config.exit_every.unwrap_or_default().into()),
            config,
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
        jit.stats.counters.all()
    }

    pub fn reset_counters(&self) {
        self.stats.reset();
    }
}

impl Tier for Jit {
    fn code_is_hot(&self, cx: &mut Cx, code: Code) {
        self.stats.during(Activity::Compiler, || self.compile_body(cx, code));
    }

    fn loop_is_hot(&self, cx: &mut Cx, frame: Frame, pc: u32) -> Option<LoopEntry> {
        self.stats.during(Activity::Compiler, || self.compile_loop(cx, frame, pc))
    }

    fn changed(&self, cx: &Cx, change: Change) {
        self.invalidate_dependents(cx, change);
    }

    fn count_lazy_frame(&self, makes_builtin_frame: bool) {
        self.stats.counters.add(Counter::LazyFrameChecks, 1);
        self.stats.counters.add(Counter::LazyFramePushes, makes_builtin_frame.into());
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.stats.is_collecting.set(true);
        self.units.trace(tracer);
    }

    fn forget_dead(&self, survivors: &Survivors) {
        self.units.borrow_mut().forget_dead(survivors);
        self.stats.is_collecting.set(false);
    }
}

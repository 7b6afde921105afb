//! What `--jit-stats` gathers: counters, figures for each tier, and findings by place in the source.

mod counters;
mod ruby;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use counters::{Counter, Counters};
use lazuli_interp::abi::{Change, Code, Cx, Gc, Location};
pub use ruby::define;

use crate::Jit;
use crate::runtime::unit::Unit;

/// What a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Exit,
    Invalidation,
    DynamicCall,
    Builtin,
    LazyFrame,
    NotInlined,
    Allocation,
    Failure,
}

/// It is text, so that it outlives the code that it is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: String,
    pub line: i32,
    /// The method or block.
    pub label: String,
}

impl Place {
    fn at(cx: &Cx, (code, pc): (Code, u32)) -> Place {
        let at = Location::at(code, pc);
        Place { path: at.path().into(), line: at.line(), label: at.label(cx) }
    }
}

/// Something that has held compiled code back.
pub struct Finding {
    pub topic: Topic,
    pub place: Place,
    pub reason: String,
    pub count: u64,
    /// The compiler's time that it has thrown away.
    pub wasted: Duration,
}

/// Each piece of compiled code has its own count for a finding. It stays at its address for as long as the JIT lives.
#[derive(Default)]
struct Counts {
    own: u64,
    compiled: Vec<Arc<AtomicU64>>,
    wasted: Duration,
}

impl Counts {
    fn get(&self) -> u64 {
        self.own + self.compiled.iter().map(|count| count.load(Relaxed)).sum::<u64>()
    }

    fn reset(&mut self) {
        (self.own, self.wasted) = (0, Duration::ZERO);
        self.compiled.iter().for_each(|count| count.store(0, Relaxed));
    }
}

/// What one tier has cost, and done.
#[derive(Default)]
pub struct TierStats {
    pub compilations: Cell<u64>,
    pub compile_time: Cell<Duration>,
    pub code_bytes: Cell<usize>,
    /// The instructions that its code has spared the interpreter, where a call counts as several.
    pub work: Cell<u64>,
}

/// Gives the line of the program that is running. A change can come where no PC is saved, so this takes a profiler.
type Locator = fn(&Cx) -> Option<Place>;

#[derive(Default)]
pub struct Stats {
    pub counters: Counters,
    findings: RefCell<BTreeMap<(Topic, Place, String), Counts>>,
    quick: TierStats,
    optimized: TierStats,
    /// A profiler's signal handler reads it.
    is_compiling: AtomicBool,
    pub locator: Cell<Option<Locator>>,
}

impl Stats {
    fn update(&self, topic: Topic, place: Place, reason: String, change: impl FnOnce(&mut Counts)) {
        change(self.findings.borrow_mut().entry((topic, place, reason)).or_default());
    }

    pub fn count_once(&self, cx: &Cx, topic: Topic, place: (Code, u32), reason: String) {
        self.update(topic, Place::at(cx, place), reason, |counts| counts.own += 1);
    }

    pub fn add_count(&self, cx: &Cx, topic: Topic, place: (Code, u32), reason: String, count: Arc<AtomicU64>) {
        self.update(topic, Place::at(cx, place), reason, |counts| counts.compiled.push(count));
    }

    /// Under the line that made the change, or where that is not known, under the code that was lost.
    pub fn count_invalidation(&self, cx: &Cx, unit: Gc<Unit>, change: Change, culprit: Option<Place>) {
        let cause = match change {
            Change::Method(name) => format!("a method '{}' was defined, removed or mixed in", cx.text(name)),
            Change::Constant(name) => format!("a constant {} was set, removed or mixed in", cx.text(name)),
            Change::Singleton(class) => format!("an instance of {} got a singleton class", cx.class_name(class)),
            Change::Mixed(module) => format!("{} was mixed in", cx.class_name(module)),
            Change::Everything => "all code was dropped, as for a TracePoint or a refinement".into(),
        };
        let (place, reason) = match culprit {
            Some(place) => (place, cause),
            None => (Place::at(cx, (unit.target.code, 0)), format!("this was being compiled when {cause}")),
        };
        self.update(Topic::Invalidation, place, reason, |counts| {
            counts.own += 1;
            counts.wasted += Duration::from_micros(unit.cost.get().into());
        });
    }

    pub fn tier(&self, unit: Gc<Unit>) -> &TierStats {
        if Unit::root(unit).is_quick.get() { &self.quick } else { &self.optimized }
    }

    /// For the compiler's work on the VM's own thread.
    pub fn compiling<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.is_compiling.load(Relaxed);
        self.is_compiling.store(true, Relaxed);
        let result = work();
        self.is_compiling.store(outer, Relaxed);
        result
    }

    pub fn reset(&self) {
        self.counters.reset();
        self.findings.borrow_mut().values_mut().for_each(Counts::reset);
        for TierStats { compilations, compile_time, code_bytes, work } in [&self.quick, &self.optimized] {
            _ = (compilations.take(), compile_time.take(), code_bytes.take(), work.take());
        }
    }
}

impl Jit {
    /// Those that have happened at all.
    pub fn findings(&self) -> Vec<Finding> {
        let findings = self.stats.findings.borrow();
        let all = findings.iter().map(|((topic, place, reason), counts)| Finding {
            topic: *topic,
            place: place.clone(),
            reason: reason.clone(),
            count: counts.get(),
            wasted: counts.wasted,
        });
        all.filter(|finding| finding.count > 0).collect()
    }

    /// The quick tier, and the full optimizer.
    pub fn tiers(&self) -> [&TierStats; 2] {
        [&self.stats.quick, &self.stats.optimized]
    }

    /// Whether the VM's own thread is in the compiler.
    pub fn is_compiling(&self) -> bool {
        self.stats.is_compiling.load(Relaxed)
    }

    pub fn locate_changes_with(&self, locator: Locator) {
        self.stats.locator.set(Some(locator));
    }
}

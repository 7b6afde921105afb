//! What `--jit-stats` gathers: counters, findings by place in the source, and samples of where the time goes.

mod counters;
mod report;
mod ruby;
mod sampler;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use counters::{Counter, Counters};
use lazuli_interp::abi::{Code, Cx, Location};
pub use report::{json_report, text_report};
pub use ruby::define;
pub use sampler::Sampler;

/// What a finding is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Exit,
    DynamicCall,
    Builtin,
    LazyFrame,
    NotInlined,
    Allocation,
    Failure,
}

/// What the program's thread is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Compiled,
    Interpreter,
    Builtins,
    Collector,
    Compiler,
}

/// It is text, so that it outlives the code that it is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    topic: Topic,
    /// `file:line in 'method'`.
    place: String,
    reason: String,
}

/// Each piece of compiled code has its own count for a finding. It stays at its address for as long as the JIT lives.
#[derive(Default)]
struct Counts {
    own: u64,
    compiled: Vec<Arc<AtomicU64>>,
}

impl Counts {
    fn get(&self) -> u64 {
        self.own + self.compiled.iter().map(|count| count.load(Ordering::Relaxed)).sum::<u64>()
    }

    fn reset(&mut self) {
        self.own = 0;
        self.compiled.iter().for_each(|count| count.store(0, Ordering::Relaxed));
    }
}

impl Finding {
    fn new(cx: &Cx, topic: Topic, (code, pc): (Code, u32), reason: String) -> Finding {
        let at = Location::at(code, pc);
        let place = match code.body.is_hidden() {
            true => format!("the core library's '{}'", at.label(cx)),
            false => format!("{}:{} in '{}'", at.path(), at.line(), at.label(cx)),
        };
        Finding { topic, place, reason }
    }
}

/// The sampler's signal handler reads the cells and counts the samples, on the VM's own thread.
#[derive(Default)]
pub struct Stats {
    pub counters: Counters,
    findings: RefCell<BTreeMap<Finding, Counts>>,
    samples: [AtomicU64; 5],
    activity: Cell<Option<Activity>>,
    pub is_collecting: Cell<bool>,
    pub code_range: Cell<(usize, usize)>,
}

impl Stats {
    pub fn count_once(&self, cx: &Cx, topic: Topic, place: (Code, u32), reason: String) {
        self.findings.borrow_mut().entry(Finding::new(cx, topic, place, reason)).or_default().own += 1;
    }

    pub fn add_count(&self, cx: &Cx, topic: Topic, place: (Code, u32), reason: String, count: Arc<AtomicU64>) {
        self.findings.borrow_mut().entry(Finding::new(cx, topic, place, reason)).or_default().compiled.push(count);
    }

    pub fn during<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        let outer = self.activity.replace(Some(activity));
        let result = work();
        self.activity.set(outer);
        result
    }

    pub fn reset(&self) {
        self.counters.reset();
        self.findings.borrow_mut().values_mut().for_each(Counts::reset);
        self.samples.iter().for_each(|count| count.store(0, Ordering::Relaxed));
    }
}

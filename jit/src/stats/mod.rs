//! What `--jit-stats` gathers: counters, tallies by place in the source, and samples of where the time goes.

mod counters;
mod report;
mod ruby;
mod sampler;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub use counters::{Counter, Counters};
use lazuli_interp::backtrace::Location;
use lazuli_interp::{Code, Cx};
pub use report::{json_report, text_report};
pub use ruby::define;
pub use sampler::Sampler;

/// What a tally counts.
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

/// The sampler's signal handler reads the cells and counts the samples, on the VM's own thread.
#[derive(Default)]
pub struct Stats {
    pub counters: Counters,
    tallies: RefCell<BTreeMap<Finding, Rc<Cell<u64>>>>,
    samples: [std::sync::atomic::AtomicU64; 5],
    activity: Cell<Option<Activity>>,
    pub is_collecting: Cell<bool>,
    pub code_range: Cell<(usize, usize)>,
}

impl Stats {
    /// The count for something at one instruction. It stays at its address for as long as the JIT lives.
    pub fn tally(&self, cx: &Cx, topic: Topic, (code, pc): (Code, u32), reason: String) -> Rc<Cell<u64>> {
        let at = Location::at(code, pc);
        let place = match code.body.is_hidden() {
            true => format!("the core library's '{}'", at.label(cx)),
            false => format!("{}:{} in '{}'", at.path(), at.line(), at.label(cx)),
        };
        self.tallies.borrow_mut().entry(Finding { topic, place, reason }).or_default().clone()
    }

    pub fn during<T>(&self, activity: Activity, work: impl FnOnce() -> T) -> T {
        let outer = self.activity.replace(Some(activity));
        let result = work();
        self.activity.set(outer);
        result
    }

    pub fn reset(&self) {
        self.counters.reset();
        self.tallies.borrow().values().for_each(|count| count.set(0));
        self.samples.iter().for_each(|count| count.store(0, std::sync::atomic::Ordering::Relaxed));
    }
}

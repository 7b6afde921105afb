//! The counters behind the library `coverage`.
//!
//! While it is set up, the compiler gives each statement, branch and method a numbered counter, and emits a helper that
//! adds to it. So both tiers count alike, and code that is compiled at any other time pays nothing.

use std::cell::{Cell, RefCell};

use crate::compile::{Options, Plan, Site};
use crate::run::Origin;
use crate::{Cx, Extension, Result, Trace, Value};

/// What is to be measured.
#[derive(Clone, Copy)]
pub struct Modes {
    pub lines: bool,
    pub branches: bool,
    pub methods: bool,
    pub eval: bool,
}

/// A file, or the text of an `eval`.
pub struct Unit {
    pub path: String,
    pub is_eval: bool,
    pub last_line: i64,
    /// Each has the next counter.
    pub sites: Vec<Site>,
}

#[derive(Clone, Copy, Default)]
pub struct Counter {
    pub count: u64,
    /// How many counters had been reached when this one first was, itself included.
    pub rank: usize,
}

#[derive(Default, Trace)]
pub struct Coverage {
    #[trace(unsafe_skip)]
    modes: Cell<Option<Modes>>,
    pub is_running: Cell<bool>,
    #[trace(unsafe_skip)]
    pub units: RefCell<Vec<Unit>>,
    #[trace(unsafe_skip)]
    pub counters: RefCell<Vec<Counter>>,
    /// The number of the first of those. Code from an earlier measurement has lower ones, and counts nothing.
    first_number: Cell<usize>,
    reached: Cell<usize>,
}

impl Extension for Coverage {}

impl Coverage {
    /// Forgets the last measurement. With `modes`, code that is compiled from now on takes part in a new one.
    pub fn reset(&self, modes: Option<Modes>) {
        self.modes.set(modes);
        self.is_running.set(false);
        self.units.take();
        self.first_number.set(self.first_number.get() + self.counters.take().len());
    }

    /// How this text is to be measured, if at all.
    pub(crate) fn plan(&self, options: &Options) -> Option<Plan> {
        let modes = self.modes.get().filter(|_| !options.is_builtin && !options.path.starts_with("<internal:"))?;
        let takes_part = if options.enclosing.is_empty() { options.real_path.is_some() } else { modes.eval };
        takes_part.then(|| Plan { modes, first_number: self.first_number.get() + self.counters.borrow().len() })
    }

    /// To be called with the sites that a plan has led to, before any other text is compiled.
    pub(crate) fn add(&self, text: &[u8], options: &Options, sites: Vec<Site>) {
        let last_line = i64::from(options.line) - 1 + text.split_inclusive(|&byte| byte == b'\n').count() as i64;
        self.counters.borrow_mut().extend(sites.iter().map(|_| Counter::default()));
        let unit = Unit { path: options.path.into(), is_eval: !options.enclosing.is_empty(), last_line, sites };
        self.units.borrow_mut().push(unit);
    }
}

pub(crate) fn count(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let coverage = cx.state::<Coverage>();
    let index = values[0].as_fixnum().and_then(|number| (number as usize).checked_sub(coverage.first_number.get()));
    if let Some(index) = index
        && coverage.is_running.get()
        && let Some(counter) = coverage.counters.borrow_mut().get_mut(index)
    {
        counter.count += 1;
        if counter.rank == 0 {
            coverage.reached.update(|reached| reached + 1);
            counter.rank = coverage.reached.get();
        }
    }
    Ok(Value::NIL)
}

//! Making calls, in a child process.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lazuli::{ErrorKind, Value, Vm};

use crate::call::Call;
use crate::catalog::{MEMORY_LIMIT, Method, Template};
use crate::child::{Progress, Usage};
use crate::folder::Folder;
use crate::tables::{Access, Shape, Source};

const TIME_LIMIT: Duration = Duration::from_millis(20);
/// For a method that has shown that many of its calls never end.
const SHORT_TIME_LIMIT: Duration = Duration::from_millis(2);
const CUTS_BEFORE_SHORT_LIMIT: usize = 3;
const MOST_CUTS: usize = 80;
/// For the driver's own work.
const AMPLE_TIME: Duration = Duration::from_secs(5);
/// The CPU time that a call may take past its limit. The core library is not optimized in the dev profile.
const MOST_LATENESS: Duration = Duration::from_millis(if cfg!(debug_assertions) { 1500 } else { 150 });
/// How far a child's resident memory may grow. A builtin may make its result in a buffer, and then copy it.
const MOST_GROWTH: usize = 3 * MEMORY_LIMIT;
const CALLS_PER_FOLDER: usize = 32;

/// The sweep of one method in one kind of VM.
pub struct Job {
    pub method: Method,
    pub access: Access,
    pub receivers: Vec<Source>,
    pub large: Vec<Source>,
    /// The number of calls for a method without arguments.
    pub effort: usize,
}

impl Job {
    /// For a method that takes this many arguments.
    pub fn calls_for(&self, count: usize) -> usize {
        self.effort * (1 + 3 * count.min(3)) + self.effort * self.receivers.len() / 50
    }

    pub fn shapes(&self) -> Option<&'static [Shape]> {
        self.method.rule?.shapes.as_deref()
    }
}

pub enum Outcome {
    Returned,
    Raised(String),
    /// By a limit of the VM, or by `exit`.
    Cut,
}

/// Why a search ends early.
pub enum Stop {
    /// A call has changed the VM so that the driver no longer works, as by removing a method.
    Spoiled(lazuli::Error),
    Fault(String),
    Enough,
}

pub struct Worker<'a> {
    pub job: &'a Job,
    vm: &'a Vm,
    driver: &'a Value,
    progress: &'static Progress,
    folder: &'a Folder,
    cuts: Cell<usize>,
    has_returned: Cell<bool>,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job, template: &'a Template, progress: &'static Progress, folder: &'a Folder) -> Worker<'a> {
        let note = move |_: &Vm, step: String| {
            progress.step.set(&step);
            Ok(())
        };
        template.vm.define_function("note_step", note).expect("the function is defined");
        Worker {
            job,
            vm: &template.vm,
            driver: &template.driver,
            progress,
            folder,
            cuts: Cell::new(0),
            has_returned: Cell::new(false),
        }
    }

    pub fn calls(&self) -> usize {
        self.progress.calls.load(Relaxed) - self.progress.calls_before_job.load(Relaxed)
    }

    fn drive<R: lazuli::FromRuby>(
        &self,
        limit: Duration,
        name: &str,
        args: impl lazuli::IntoArgs,
    ) -> lazuli::Result<R> {
        self.vm.set_time_limit(Some(limit))?;
        self.vm.call(self.driver, name, args)
    }

    fn time_limit(&self) -> Duration {
        if self.cuts.get() < CUTS_BEFORE_SHORT_LIMIT { TIME_LIMIT } else { SHORT_TIME_LIMIT }
    }

    fn prepare(&self, call: &Call) -> Result<(), Stop> {
        if self.calls() >= 2 * self.job.calls_for(usize::MAX) {
            return Err(Stop::Enough);
        }
        if self.job.shapes().is_some()
            && self.job.access != Access::NONE
            && self.calls().is_multiple_of(CALLS_PER_FOLDER)
        {
            self.folder.refill();
        }
        self.progress.call.set(&call.to_string());
        self.progress.step.set("making its arguments");
        let describe = |it: &crate::call::Argument| {
            self.vm.call(self.driver, "argument", (it.role.code(), it.source, it.is_sly, it.pool == "any"))
        };
        let Method { owner, name, .. } = &self.job.method;
        self.drive::<()>(AMPLE_TIME, "begin_call", (&**owner, &**name, call.receiver, call.is_frozen, call.lie))
            .map_err(Stop::Spoiled)?;
        call.arguments.iter().try_for_each(describe).map_err(Stop::Spoiled)?;
        self.progress.step.set("the call");
        self.progress.calls.fetch_add(1, Relaxed);
        Ok(())
    }

    fn clean_up(&self) -> Result<(), Stop> {
        self.progress.step.set("cleaning up");
        self.drive::<()>(AMPLE_TIME, "clean_up", ()).map_err(Stop::Spoiled)?;
        if self.cuts.get() < MOST_CUTS { Ok(()) } else { Err(Stop::Enough) }
    }

    /// Gives none for a call that a limit has ended.
    fn limited<R: lazuli::FromRuby>(&self, name: &str, args: impl lazuli::IntoArgs) -> Option<R> {
        let is_limit = |error: &lazuli::Error| {
            matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::MemoryLimit | ErrorKind::StackLimit)
        };
        let outcome = self.drive(self.time_limit(), name, args);
        if outcome.as_ref().is_err_and(is_limit) {
            self.cuts.update(|count| count + 1);
            self.progress.cuts.fetch_add(1, Relaxed);
        }
        outcome.ok()
    }

    fn judge(&self, before: Usage, limit: Duration) -> Result<(), Stop> {
        let after = Usage::now();
        let lateness = (after.work - before.work).saturating_sub(limit);
        let growth = after.peak_bytes.saturating_sub(self.progress.bytes_at_start.load(Relaxed));
        if lateness > MOST_LATENESS {
            return Err(Stop::Fault(format!("it went on for {} ms past its time limit", lateness.as_millis())));
        }
        if after.peak_bytes > before.peak_bytes && growth > MOST_GROWTH {
            return Err(Stop::Fault(format!("it took {} MiB under a limit of {}", growth >> 20, MEMORY_LIMIT >> 20)));
        }
        Ok(())
    }

    /// `probe` chooses a method to call on the result and the receiver afterwards. Zero only inspects them.
    pub fn make(&self, call: &Call, probe: Option<usize>) -> Result<Outcome, Stop> {
        self.prepare(call)?;
        let (before, limit) = (Usage::now(), self.time_limit());
        let performed = self.limited::<Option<String>>("perform", (call.mischief, call.delay));
        self.judge(before, limit)?;
        let outcome = match performed {
            Some(Some(error)) if error.starts_with("SecurityError") && self.job.method.rule.is_none() => {
                return Err(Stop::Fault("it reaches outside the VM, so it needs a line in outward.txt".into()));
            }
            Some(Some(error)) => Outcome::Raised(error),
            Some(None) => Outcome::Returned,
            None => Outcome::Cut,
        };
        if matches!(outcome, Outcome::Returned) {
            let is_granted = self.job.method.rule.is_none_or(|it| it.access == self.job.access);
            self.progress.reached.fetch_add((is_granted && !self.has_returned.replace(true)).into(), Relaxed);
            self.progress.returns.fetch_add(1, Relaxed);
        }
        let probe = probe.map(|choice| if self.job.method.rule.is_none() { choice } else { 0 });
        if let Some(Some(damage)) = self.limited("examine", probe) {
            return Err(Stop::Fault(damage));
        }
        self.clean_up().map(|()| outcome)
    }

    /// The message of the exception, if the call raises one with all these keywords.
    pub fn try_keywords(&self, call: &Call, names: &[Source]) -> Result<String, Stop> {
        self.prepare(call)?;
        self.progress.step.set("the call, with every keyword as nil");
        let complaint = self.limited::<Option<String>>("try_keywords", names).flatten();
        self.clean_up().map(|()| complaint.unwrap_or_default())
    }
}

//! Giving jobs to child processes, and judging how they end.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::catalog::Template;
use crate::child::{Child, End, Progress, Usage};
use crate::folder::Folder;
use crate::search::Search;
use crate::worker::{Job, Stop, Worker};

/// A new child costs as much as a hundred calls, so it gets several methods of one class.
const JOBS_PER_CHILD: usize = 10;
/// The exit status of a child whose VM no longer runs the driver.
const SPOILED: i32 = 3;

#[derive(Default)]
pub struct Totals {
    calls: usize,
    returns: usize,
    reached: usize,
    cuts: usize,
    pub faults: usize,
}

impl std::fmt::Display for Totals {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Totals { calls, returns, reached, cuts, faults } = self;
        write!(
            out,
            "{calls} calls, {returns} returned (from {reached} methods), {cuts} cut by a limit, {faults} faults"
        )
    }
}

/// Prints at once, past the test harness's capture.
pub fn report(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// What a child does. It gives the exit status.
fn work(jobs: &[Job], template: &Template, progress: &'static Progress, folder: &Folder, seed: u64) -> i32 {
    progress.bytes_at_start.store(Usage::now().peak_bytes, Relaxed);
    while let Some(job) = jobs.get(progress.job.load(Relaxed)) {
        let worker = Worker::new(job, template, progress, folder);
        // A job that goes on in a new child makes other choices.
        let start = seed ^ (worker.calls() as u64) << 32;
        let seed =
            job.method.to_string().bytes().fold(start, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        let (problem, status) = match Search::new(&worker, seed).run() {
            Ok(()) | Err(Stop::Enough) => {
                progress.next_job();
                continue;
            }
            Err(Stop::Spoiled(error)) => (format!("the driver failed: {error}"), SPOILED),
            Err(Stop::Fault(problem)) => (problem, 1),
        };
        report(&problem);
        return status;
    }
    0
}

/// One child after another.
struct Lane<'a> {
    progress: &'static Progress,
    jobs: &'a [Job],
    child: Option<Child>,
    calls_at_start: usize,
}

impl Lane<'_> {
    fn is_done(&self) -> bool {
        self.child.is_none() && self.progress.job.load(Relaxed) >= self.jobs.len()
    }

    /// The fault that the child has ended with, if it has. Its job is over then.
    fn look(&mut self) -> Option<String> {
        let end = self.child.as_mut()?.poll(self.progress.calls.load(Relaxed))?;
        let (child, has_called) = (self.child.take()?, self.progress.calls.load(Relaxed) > self.calls_at_start);
        let problem = match end {
            End::Exited(status) if status.success() || status.code() == Some(SPOILED) && has_called => return None,
            End::Exited(status) => format!("{status}: {}", child.log()),
            End::Hung => "it hangs".into(),
        };
        let Job { method, access, .. } = &self.jobs[self.progress.job.load(Relaxed)];
        let (call, step) = (self.progress.call.get(), self.progress.step.get());
        self.progress.next_job();
        Some(format!("FAULT {method} {call}\n    with the grant `{}`, in {step}: {problem}", access.name))
    }
}

pub fn all(jobs: &[Job], template: &Template, seed: u64, width: Option<usize>, totals: &mut Totals) {
    let width = width.unwrap_or_else(|| std::thread::available_parallelism().map_or(2, usize::from));
    let lane = |_| Lane { progress: Progress::new(), jobs: &[], child: None, calls_at_start: 0 };
    let mut lanes: Vec<_> = (0..width).map(lane).collect();
    let classes = jobs.chunk_by(|left, right| left.method.owner == right.method.owner);
    let mut waiting = classes.flat_map(|it| it.chunks(JOBS_PER_CHILD)).peekable();
    while waiting.peek().is_some() || !lanes.iter().all(Lane::is_done) {
        for lane in &mut lanes {
            if let Some(fault) = lane.look() {
                report(&fault);
                totals.faults += 1;
            }
            if let Some(jobs) = waiting.next_if(|_| lane.is_done()) {
                lane.jobs = jobs;
                lane.progress.job.store(0, Relaxed);
            }
            if lane.child.is_none() && !lane.is_done() {
                lane.calls_at_start = lane.progress.calls.load(Relaxed);
                lane.child =
                    Some(Child::start(&template.vm, |folder| work(lane.jobs, template, lane.progress, folder, seed)));
            }
        }
        std::thread::sleep(Duration::from_millis(4));
    }
    for Lane { progress, .. } in lanes {
        totals.calls += progress.calls.load(Relaxed);
        totals.returns += progress.returns.load(Relaxed);
        totals.reached += progress.reached.load(Relaxed);
        totals.cuts += progress.cuts.load(Relaxed);
    }
}

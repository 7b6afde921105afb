//! Profiling a VM from its host.

use std::io::{self, Write};
use std::path::Path;

use lazuli_profiler::{Destination, Mode, Profiler, Request};

use crate::{Error, Result, Vm};

/// What a [`Profile`] weighs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[non_exhaustive]
pub enum ProfileMode {
    /// Nanoseconds of the CPU time of the thread that calls the VM.
    #[default]
    Cpu,
    /// Nanoseconds of each Ruby thread and scheduled fiber, whether it runs or waits.
    Wall,
    /// Bytes that are allocated.
    Allocations,
}

/// Where a VM has spent its time or memory, from [`Vm::stop_profile`].
///
/// ```
/// use lazuli::ProfileMode;
///
/// let vm = lazuli::Vm::new()?;
/// vm.start_profile(ProfileMode::Allocations)?;
/// vm.eval::<()>("count = 1000\ncount.times { 'x' * 10_000 }")?;
/// let profile = vm.stop_profile().unwrap();
/// let hottest = &profile.lines()[0];
/// assert_eq!((hottest.line, hottest.builtin.as_deref()), (2, Some("String#*")));
/// assert!(hottest.weight > profile.total() / 2);
///
/// let mut page = Vec::new();
/// profile.write_html(&mut page)?;
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone)]
pub struct Profile(lazuli_profiler::Profile);

/// A line of a script, with what the core and the built-in libraries did for it. See [`Profile`] for an example.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct ProfileLine {
    /// As in a backtrace.
    pub path: String,
    /// From one.
    pub line: i32,
    /// In the unit of the [`ProfileMode`].
    pub weight: u64,
    /// The builtin that has the most of that weight, if that is more than the line's own code has.
    pub builtin: Option<String>,
}

impl Profile {
    /// The weight of all its samples, in the unit of the [`ProfileMode`]. See [`Profile`] for an example.
    pub fn total(&self) -> u64 {
        self.0.total
    }

    /// The heaviest first. See [`Profile`] for an example.
    pub fn lines(&self) -> Vec<ProfileLine> {
        let lines = self.0.hot_lines().into_iter();
        lines.map(|it| ProfileLine { path: it.path, line: it.line, weight: it.weight, builtin: it.builtin }).collect()
    }

    /// Writes one page, with a flame graph and the hot lines. Those of a script that was loaded from a file have their
    /// source. See [`Profile`] for an example.
    pub fn write_html(&self, out: impl Write) -> io::Result<()> {
        self.0.write_html(out)
    }

    /// Writes the JSON that the Firefox profiler reads. It is used as [`Profile::write_html`] is.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        self.0.write_firefox(out)
    }

    /// Writes either, as the name ends in `.html` or `.json`.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        Destination::open(path.as_ref())?.write(&self.0)
    }
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Profile").field("mode", &self.0.mode).field("total", &self.0.total).finish_non_exhaustive()
    }
}

impl Vm {
    /// Samples this VM's calls from now on, on whichever threads they are made. See [`Profile`] for an example.
    ///
    /// Time is sampled with the signal `SIGRTMAX - 1`, a thousand times a second and only during those calls. So a host
    /// function's `poll` or `nanosleep` may fail with `EINTR`. This fails if that signal has a handler of the host's,
    /// or the host's last profile has not been stopped.
    pub fn start_profile(&self, mode: ProfileMode) -> Result<()> {
        let (state, cx) = (self.state(), self.cx());
        if state.recording.get().is_some() {
            return Err(Error::new("RuntimeError", "a profile is already being taken"));
        }
        let mode = match mode {
            ProfileMode::Cpu => Mode::Cpu,
            ProfileMode::Wall => Mode::Wall,
            ProfileMode::Allocations => Mode::Allocations,
        };
        let request = Request { mode, ..Request::default() };
        state.recording.set(Some(Profiler::of(cx).start(cx, request, !state.limits.is_running())?));
        Ok(())
    }

    /// Ends what [`Vm::start_profile`] began, if anything. See [`Profile`] for an example.
    pub fn stop_profile(&self) -> Option<Profile> {
        let (id, cx) = (self.state().recording.take()?, self.cx());
        Profiler::of(cx).stop(cx, id).map(|(profile, _)| Profile(profile))
    }
}

//! Reads the profiler's flags, and starts it. It writes its file when the process ends.

use std::path::PathBuf;

use lazuli_cfuncs::system::errno;
use lazuli_interp::Cx;
use lazuli_profiler::{Destination, Mode, Profiler, RecordingId, Request};

#[derive(Default)]
pub struct ProfileFlags {
    path: Option<PathBuf>,
    mode: Option<Mode>,
    destination: Option<Destination>,
}

impl ProfileFlags {
    /// False if there is no such flag.
    pub fn read(&mut self, name: &str, value: Option<&str>) -> Result<bool, String> {
        match (name, value.unwrap_or_default()) {
            ("profile", "") => return Err("--profile needs a file, as in --profile=profile.html".into()),
            ("profile", path) => self.path = Some(path.into()),
            ("profile-mode", mode) => {
                self.mode = Some(mode.parse().map_err(|complaint| format!("--{name}: {complaint}"))?)
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Refuses a file that cannot be written.
    pub fn prepare(&mut self) -> Result<(), String> {
        let Some(path) = &self.path else {
            return self.mode.map_or(Ok(()), |_| Err("--profile-mode needs --profile=FILE".into()));
        };
        let opened = Destination::open(path);
        self.destination =
            Some(opened.map_err(|failure| format!("cannot write the profile {}: {failure}", path.display()))?);
        Ok(())
    }

    pub fn start(&self, cx: &mut Cx) -> lazuli_interp::Result<()> {
        if self.destination.is_some() {
            let (mode, destination) = (self.mode.unwrap_or_default(), self.destination.clone());
            record(cx, Request { mode, destination, ..Request::default() })?;
        }
        Ok(())
    }
}

pub fn record(cx: &mut Cx, request: Request) -> lazuli_interp::Result<RecordingId> {
    let started = Profiler::of(cx).start(cx, request, false);
    started.map_err(|failure| errno::io_error(cx, &failure, " - the profiler's timer"))
}

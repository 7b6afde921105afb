//! Reads the JIT's flags, sets it up as they ask, and prints its report.

use std::io::Write;
use std::ops::RangeInclusive;

use lazuli_interp::Cx;
use lazuli_jit::{Config, Jit, Mode, Pass};
use lazuli_profiler::report::{self, Length};
use lazuli_profiler::{Profiler, RecordingId, Request};

#[derive(Clone, Copy, PartialEq, Eq)]
enum StatsFormat {
    Text(Length),
    Json,
}

#[derive(Clone, Default)]
pub struct JitFlags {
    pub is_off: bool,
    stats: Option<StatsFormat>,
    config: Config,
}

fn number(name: &str, value: Option<&str>, range: RangeInclusive<usize>) -> Result<usize, String> {
    let (least, most) = (range.start(), range.end());
    let found = value.and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
    found.ok_or_else(|| format!("--{name} needs a number from {least} to {most}, as in --{name}={}", least + 1))
}

impl JitFlags {
    /// False if there is no such flag.
    pub fn read(&mut self, name: &str, value: Option<&str>) -> Result<bool, String> {
        let (config, items) = (&mut self.config, value.unwrap_or_default().split(','));
        match (name, value) {
            ("no-jit", None) => self.is_off = true,
            ("jit", None) => (self.is_off, config.mode) = (false, Mode::Tiered),
            ("jit-eager", None) => (self.is_off, config.mode) = (false, Mode::Eager),
            ("jit-all", None) => (self.is_off, config.mode) = (false, Mode::All),
            ("jit-stats", None) => self.stats = Some(StatsFormat::Text(Length::Short)),
            ("jit-stats", Some("all")) => self.stats = Some(StatsFormat::Text(Length::All)),
            ("jit-stats", Some("json")) => self.stats = Some(StatsFormat::Json),
            ("jit-opt-level", _) => config.opt_level = number(name, value, 0..=Config::MAX_OPT_LEVEL.into())? as u8,
            ("jit-threads", _) => config.threads = number(name, value, 0..=Config::MAX_THREADS)?,
            ("jit-promotion-threshold", _) => {
                config.promotion_threshold = number(name, value, 0..=1_000_000_000)? as u32
            }
            ("jit-call-threshold", _) => config.call_threshold = number(name, value, 1..=1_000_000_000)? as u32,
            ("jit-mem-size", _) => config.mem_size = number(name, value, 1..=Config::MAX_MEM_SIZE >> 20)? << 20,
            ("jit-exit-every", _) => config.exit_every = Some(number(name, value, 1..=1_000_000_000)? as u32),
            ("jit-verify", None) => config.verifies = true,
            ("jit-perf", None) => config.writes_perf_map = true,
            ("jit-disable", _) => {
                let passes: Result<Vec<Pass>, _> = items.map(str::parse).collect();
                config.disabled.extend(passes.map_err(|complaint| format!("--{name}: {complaint}"))?);
            }
            ("jit-exclude", None | Some("")) => {
                return Err("--jit-exclude needs names of methods, as in --jit-exclude=Point#distance".into());
            }
            ("jit-exclude", _) => config.excluded.extend(items.map(String::from)),
            ("jit-dump", _) => {
                for item in items {
                    *match item {
                        "bytecode" => &mut config.dump.bytecode,
                        "ir" => &mut config.dump.ir,
                        "clif" => &mut config.dump.clif,
                        _ => return Err("--jit-dump needs some of bytecode, ir and clif, as in --jit-dump=ir".into()),
                    } = true;
                }
            }
            ("jit-dump-method", None | Some("")) => {
                return Err("--jit-dump-method needs a name, as in --jit-dump-method=Point#distance".into());
            }
            ("jit-dump-method", Some(method)) => config.dump.method = Some(method.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The recording, if there is one, is for `report`.
    pub fn install(&self, cx: &mut Cx) -> lazuli_interp::Result<Option<RecordingId>> {
        let (counts, reports) = (self.stats.is_some(), matches!(self.stats, Some(StatsFormat::Text(_))));
        if !self.is_off {
            Jit::install(cx, Config { counts, reports, ..self.config.clone() })
                .locate_changes_with(Profiler::running_line);
        }
        let request = Request { mode: lazuli_profiler::Mode::Delay, ..Request::default() };
        reports.then(|| super::profile::record(cx, request)).transpose()
    }

    pub fn report(&self, cx: &Cx, recording: Option<RecordingId>) {
        let text = match (self.stats, recording.and_then(|id| Profiler::of(cx).stop(cx, id))) {
            (Some(StatsFormat::Text(length)), Some((profile, _))) => report::text(Jit::of(cx), &profile, length),
            (Some(StatsFormat::Json), _) => report::json(Jit::of(cx)),
            _ => return,
        };
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}

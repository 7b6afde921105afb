//! Finding a Ruby implementation, and timing one process of it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::options::{Peer, bench_folder};

pub struct Engine {
    pub name: &'static str,
    pub description: String,
    program: PathBuf,
    flags: &'static [&'static str],
}

/// Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub warm: f64,
    pub first: f64,
    /// From the start of the process to the end of its fifth run.
    pub cold: f64,
    pub peak_mib: f64,
}

fn numbers_after(output: &str, label: &str) -> Option<Vec<f64>> {
    let report = output.lines().rev().find_map(|line| line.strip_prefix(label))?;
    report.split_whitespace().map(|word| word.parse().ok()).collect()
}

impl Timing {
    /// `started` is the time of day at which the process was.
    fn from_report(output: &str, started: f64) -> Option<Timing> {
        let mut runs = numbers_after(output, "BENCH_TIMES ")?;
        let [warmed, peak_kib] = numbers_after(output, "BENCH_COSTS ")?.try_into().ok()?;
        let first = *runs.first()?;
        let mut later = runs.split_off(runs.len() / 2);
        later.sort_by(f64::total_cmp);
        // A run that the clock cannot see must not make a speed-up infinite.
        let (warm, first) = (later[later.len() / 4].max(1e-9), first.max(1e-9));
        Some(Timing { warm, first, cold: warmed - started, peak_mib: peak_kib / 1024.0 })
    }

    fn best(self, other: Timing) -> Timing {
        Timing {
            warm: self.warm.min(other.warm),
            first: self.first.min(other.first),
            cold: self.cold.min(other.cold),
            peak_mib: self.peak_mib.min(other.peak_mib),
        }
    }
}

/// What one process is to do.
pub struct Trial<'a> {
    pub program: &'a Path,
    /// For a program that has several.
    pub part: Option<&'a str>,
    pub seconds: f64,
}

/// The engines take turns and each keeps its best round, so that a busy moment of the machine favours neither.
pub fn measure(engines: &[&Engine], trial: &Trial, rounds: usize) -> Result<Vec<Timing>, String> {
    let time = |engine: &&Engine| engine.time(trial).map_err(|why| format!("failed on {}: {why}", engine.name));
    let mut best = engines.iter().map(time).collect::<Result<Vec<_>, _>>()?;
    for _ in 1..rounds {
        for (engine, best) in engines.iter().zip(&mut best) {
            *best = best.best(time(engine)?);
        }
    }
    Ok(best)
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// What the command prints, or why it failed.
fn output_of(command: &mut Command) -> Result<String, String> {
    let ran = command.stdin(Stdio::null()).output();
    let ran = ran.map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    if !ran.status.success() {
        let errors = String::from_utf8_lossy(&ran.stderr);
        return Err(format!("{}: {}", ran.status, errors.lines().find(|line| !line.is_empty()).unwrap_or("")));
    }
    Ok(String::from_utf8_lossy(&ran.stdout).into())
}

fn build_vm() -> Result<PathBuf, String> {
    let root = bench_folder().join("..");
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--release", "--bin", "vm", "--manifest-path"]).arg(root.join("vm/Cargo.toml"));
    match cargo.arg("--target-dir").arg(&target).status() {
        Ok(status) if status.success() => Ok(target.join("release/vm")),
        Ok(status) => Err(format!("the build of vm failed ({status})")),
        Err(error) => Err(format!("cannot run cargo: {error}")),
    }
}

impl Engine {
    fn new(name: &'static str, program: PathBuf, flags: &'static [&'static str]) -> Result<Engine, String> {
        let description = output_of(Command::new(&program).args(flags).arg("--version"))?.trim().into();
        Ok(Engine { name, description, program, flags })
    }

    pub fn lazuli(path: Option<PathBuf>) -> Result<Engine, String> {
        Engine::new("Lazuli", path.map_or_else(build_vm, Ok)?, &[])
    }

    /// With the chosen JIT, or else with YJIT if it has that.
    pub fn ruby(path: PathBuf, peer: Option<Peer>) -> Result<Engine, String> {
        // Lazuli has CRuby's `RUBY_ENGINE`, and may be installed as `ruby`.
        if Engine::new("Ruby", path.clone(), &[])?.description.starts_with("lazuli") {
            return Err(format!("{} is Lazuli, not CRuby", path.display()));
        }
        let with_jit = |name, flags| {
            let engine = Engine::new(name, path.clone(), flags)?;
            // A Ruby that was built without it only warns about the flag.
            let has_it = engine.description.contains(&format!("+{name}"));
            if has_it { Ok(engine) } else { Err(format!("{} has no {name}", path.display())) }
        };
        // YJIT cannot enter a running loop. The low threshold lets it compile a benchmark's outermost block too.
        let yjit = || with_jit("YJIT", &["--yjit", "--yjit-call-threshold=2"]);
        let interpreter = || Engine::new("Ruby", path.clone(), &[]);
        match peer {
            Some(Peer::Interpreter) => interpreter(),
            Some(Peer::Yjit) => yjit(),
            Some(Peer::UntunedYjit) => with_jit("YJIT", &["--yjit"]),
            Some(Peer::Zjit) => with_jit("ZJIT", &["--zjit", "--zjit-call-threshold=2"]),
            None => yjit().or_else(|_| interpreter()),
        }
    }

    fn time(&self, trial: &Trial) -> Result<Timing, String> {
        let mut command = Command::new(&self.program);
        command.args(self.flags).arg("-I").arg(bench_folder().join("harness")).arg(trial.program);
        command.env("BENCH_SECONDS", trial.seconds.to_string()).envs(trial.part.map(|part| ("PART", part)));
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        Timing::from_report(&output_of(&mut command)?, started).ok_or("it did not call run_benchmark".into())
    }

    /// What a script prints.
    pub fn run(&self, script: &Path, argument: &Path) -> Result<String, String> {
        output_of(Command::new(&self.program).arg(script).arg(argument))
    }
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn warm_time_ignores_the_first_half_and_one_lucky_run() {
        let timing = Timing::from_report("noise\nBENCH_COSTS 120 2048\nBENCH_TIMES 9 1 1 1 5 2 4 3.0e0\n", 100.0);
        assert_eq!(timing, Some(Timing { warm: 3.0, first: 9.0, cold: 20.0, peak_mib: 2.0 }));
    }

    #[test]
    fn a_missing_or_broken_report_gives_no_timing() {
        for output in ["", "BENCH_TIMES ", "BENCH_TIMES 1 x"] {
            assert_eq!(Timing::from_report(&format!("BENCH_COSTS 1 1\n{output}"), 0.0), None);
        }
    }
}

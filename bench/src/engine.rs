//! Finding a Ruby implementation, and timing one process of it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::options::{Peer, bench_folder};

pub struct Engine {
    pub name: &'static str,
    pub description: String,
    program: PathBuf,
    flags: &'static [&'static str],
}

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub warm: f64,
    pub first: f64,
}

impl Timing {
    fn from_report(output: &str) -> Option<Timing> {
        let report = output.lines().rev().find_map(|line| line.strip_prefix("BENCH_TIMES "))?;
        let mut runs: Vec<f64> = report.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let first = *runs.first()?;
        let mut later = runs.split_off(runs.len() / 2);
        later.sort_by(f64::total_cmp);
        // A run that the clock cannot see must not make a speed-up infinite.
        Some(Timing { warm: later[later.len() / 4].max(1e-9), first: first.max(1e-9) })
    }

    pub fn best(self, other: Timing) -> Timing {
        Timing { warm: self.warm.min(other.warm), first: self.first.min(other.first) }
    }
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
            Some(Peer::Zjit) => with_jit("ZJIT", &["--zjit", "--zjit-call-threshold=2"]),
            None => yjit().or_else(|_| interpreter()),
        }
    }

    pub fn time(&self, benchmark: &Path, seconds: f64) -> Result<Timing, String> {
        let mut command = Command::new(&self.program);
        command.args(self.flags).arg("-I").arg(bench_folder().join("harness")).arg(benchmark);
        let output = output_of(command.env("BENCH_SECONDS", seconds.to_string()))?;
        Timing::from_report(&output).ok_or("it did not call run_benchmark".into())
    }
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn warm_time_ignores_the_first_half_and_one_lucky_run() {
        let timing = Timing::from_report("noise\nBENCH_TIMES 9 1 1 1 5 2 4 3.0e0\n");
        assert_eq!(timing, Some(Timing { warm: 3.0, first: 9.0 }));
    }

    #[test]
    fn a_missing_or_broken_report_gives_no_timing() {
        for output in ["", "BENCH_TIMES ", "BENCH_TIMES 1 x"] {
            assert_eq!(Timing::from_report(output), None);
        }
    }
}

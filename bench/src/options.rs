//! The command line.

use std::path::{Path, PathBuf};

pub const HELP: &str = "\
Usage: cargo run --release -p lazuli-bench -- [flags] [NAME|FILE ...]

Times benchmarks on Lazuli and, if it is installed, on Ruby (with YJIT where it has that).
A NAME is a program in bench/programs; a FILE is any program that calls run_benchmark.
Without either, all of bench/programs run.

  --ruby PATH    the Ruby to compare with (default: ruby, from PATH)
  --jit NAME     what that Ruby runs with: yjit, zjit or none (default: yjit where it has that)
  --vm PATH      the Lazuli to time (default: target/release/vm, which is built first)
  --seconds N    how long each process repeats its benchmark (default: 2)
  --rounds N     how many processes to start for each; the best counts (default: 3)
  --report DIR   rewrite the tables and the chart of docs/performance.md; DIR is a checkout of ruby-bench
  -h, --help     show this

\"First\" is the first run in a process, compilation included.
\"Warm\" is the lower quartile of the later half of the runs.";

#[derive(Clone, Copy)]
pub enum Peer {
    Interpreter,
    Yjit,
    /// With its default threshold, which suits a large program.
    UntunedYjit,
    Zjit,
}

pub struct Options {
    pub ruby: Option<PathBuf>,
    pub peer: Option<Peer>,
    pub vm: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub seconds: f64,
    pub rounds: usize,
    pub programs: Vec<PathBuf>,
}

pub fn bench_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn bundled_programs() -> Result<Vec<PathBuf>, String> {
    let folder = bench_folder().join("programs");
    let entries = folder.read_dir().map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    let mut programs: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    programs.retain(|path| path.extension().is_some_and(|it| it == "rb"));
    programs.sort();
    Ok(programs)
}

fn find_program(name: &str) -> Result<PathBuf, String> {
    let candidates = [PathBuf::from(name), bench_folder().join("programs").join(format!("{name}.rb"))];
    candidates.into_iter().find(|path| path.is_file()).ok_or(format!("{name} is not a file, nor in bench/programs"))
}

impl Options {
    /// Gives `None` where help is asked for.
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Option<Options>, String> {
        let mut options =
            Options { ruby: None, peer: None, vm: None, report: None, seconds: 2.0, rounds: 3, programs: Vec::new() };
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
            match argument.as_str() {
                "-h" | "--help" => return Ok(None),
                "--ruby" => options.ruby = Some(value()?.into()),
                "--jit" => {
                    options.peer = Some(match value()?.as_str() {
                        "none" => Peer::Interpreter,
                        "yjit" => Peer::Yjit,
                        "zjit" => Peer::Zjit,
                        _ => return Err("--jit needs yjit, zjit or none".into()),
                    });
                }
                "--vm" => options.vm = Some(value()?.into()),
                "--report" => options.report = Some(value()?.into()),
                "--seconds" => {
                    let seconds = value()?.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it));
                    options.seconds = seconds.ok_or("--seconds needs a number that is not negative")?;
                }
                "--rounds" => {
                    let rounds = value()?.parse().ok().filter(|&it| it > 0);
                    options.rounds = rounds.ok_or("--rounds needs a whole number above zero")?;
                }
                flag if flag.starts_with('-') => return Err(format!("unknown flag {flag} (see --help)")),
                name => options.programs.push(find_program(name)?),
            }
        }
        if options.programs.is_empty() {
            options.programs = bundled_programs()?;
        }
        Ok(Some(options))
    }
}

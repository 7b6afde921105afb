//! Generates programs that get hot and then surprise the compiler. Each must print in every mode what it prints in
//! the interpreter.
//!
//! `LAZULI_SEED` is the first seed and `LAZULI_PROGRAMS` their number. With `LAZULI_SHRINK=1`, a failing program is
//! made as small as it can be, which takes a few hundred runs.

mod grammar;
mod program;
mod random;
#[allow(dead_code, reason = "it has modes of its own")]
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use program::Tree;
use support::{run, vm};

const INTERPRETED: &[&str] = &["--no-jit"];

/// Every program runs at each level, and in one of these modes.
const LEVELS: [&str; 4] = ["--jit-opt-level=3", "--jit-opt-level=2", "--jit-opt-level=1", "--jit-opt-level=0"];
const STRESSES: [&[&str]; 6] = [
    &["--jit-eager", "--gc-stress=50", "--gc-verify"],
    &["--jit-eager", "--jit-exit-every=97"],
    &["--jit-all"],
    &["--jit-threads=0", "--jit-call-threshold=12", "--jit-exit-every=13", "--gc-stress=500"],
    &["--jit-threads=2", "--jit-call-threshold=2"],
    &["--jit-eager", "--jit-disable=inline"],
];

fn modes(seed: u64) -> impl Iterator<Item = Vec<&'static str>> {
    let levels = LEVELS.map(|level| vec![level, "--jit-threads=0", "--jit-call-threshold=25"]);
    let stress = STRESSES[seed as usize % STRESSES.len()].to_vec();
    levels.into_iter().chain([stress]).map(|mode| [&mode[..], &["--jit-verify"]].concat())
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// What the program prints, or how it failed.
fn output(mode: &[&str], source: &str) -> Result<String, String> {
    let ran = run(&mut vm(mode), source.as_bytes());
    if ran.status.success() {
        Ok(String::from_utf8_lossy(&ran.stdout).into())
    } else {
        Err(format!("{}\n{}", ran.status, ran.stderr.lines().take(6).collect::<Vec<_>>().join("\n")))
    }
}

fn difference(mode: &[&str], source: &str, expected: &str) -> Option<String> {
    let printed = match output(mode, source) {
        Ok(printed) if printed == expected => return None,
        Ok(printed) => printed,
        Err(failure) => return Some(failure),
    };
    let lines = expected.lines().zip(printed.lines()).find(|(left, right)| left != right);
    Some(lines.map_or("another number of lines".into(), |(left, right)| format!("\n  - {left}\n  + {right}")))
}

/// What is wrong in the first mode that fails.
fn fault(seed: u64) -> Option<String> {
    let mut program = Tree::generate(seed);
    let source = program.source();
    let (mode, problem) = match output(INTERPRETED, &source) {
        Err(failure) => (INTERPRETED.to_vec(), failure),
        Ok(expected) => modes(seed).find_map(|mode| difference(&mode, &source, &expected).map(|it| (mode, it)))?,
    };
    if setting("LAZULI_SHRINK", 0) != 0 {
        program.shrink(|source| output(INTERPRETED, source).is_ok_and(|it| difference(&mode, source, &it).is_some()));
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated_{seed}.rb"));
    std::fs::write(&path, program.source()).expect("the folder is writable");
    Some(format!("seed {seed}: vm run {} {}: {problem}", mode.join(" "), path.display()))
}

#[test]
fn generated_programs_print_the_same_in_every_mode() {
    let (first, count) = (setting("LAZULI_SEED", 0), setting("LAZULI_PROGRAMS", 16));
    let next = AtomicU64::new(first);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.take_while(|seed| seed - first < count).filter_map(fault).inspect(|it| eprintln!("{it}\n")).count()
    };
    let faults: usize = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..std::thread::available_parallelism().map_or(2, usize::from)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("the worker ends")).sum()
    });
    assert!(faults == 0, "{faults} of {count} programs failed");
}

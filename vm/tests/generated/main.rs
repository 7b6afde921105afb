//! Generates programs that get hot and then surprise the compiler. Each must print the same interpreted, compiled, with
//! forced exits under GC stress, and on CRuby. `docs/internals/testing.md` has the settings.

mod cruby;
mod grammar;
mod mode;
mod prelude;
mod program;
mod random;
#[allow(dead_code, reason = "it has modes of its own")]
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cruby::Cruby;
use mode::{Mode, Output, PRINT};
use program::Tree;
use random::Random;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Counts of programs.
#[derive(Default, Debug)]
struct Tally {
    ran: AtomicU64,
    ran_on_cruby: AtomicU64,
    /// This and the next two are of the run with no forced exits.
    compiled: AtomicU64,
    left_compiled_code: AtomicU64,
    invalidated: AtomicU64,
    were_forced_to_leave: AtomicU64,
    failed: AtomicU64,
}

fn difference(expected: &Output, found: &Output) -> Option<String> {
    let (expected, found) = match (expected, found) {
        (Ok(expected), Ok(found)) if expected == found => return None,
        (Ok(expected), Ok(found)) => (String::from_utf8_lossy(expected), String::from_utf8_lossy(found)),
        (Err(failure), _) | (_, Err(failure)) => return Some(failure.clone()),
    };
    let lines = expected.lines().zip(found.lines()).find(|(left, right)| left != right);
    Some(lines.map_or("another number of lines".into(), |(left, right)| format!("\n  - {left}\n  + {right}")))
}

fn save(name: &str, seed: u64, modes: &[Mode], source: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("generated_{name}.rb"));
    let flags: String = modes.iter().map(|mode| format!("# vm run {}\n", mode.flags().join(" "))).collect();
    std::fs::write(&path, format!("{source}{PRINT}# seed {seed}\n{flags}")).expect("the folder is writable");
    path
}

struct Worker<'a> {
    number: u64,
    cruby: Option<Cruby>,
    tally: &'a Tally,
}

impl Worker<'_> {
    /// The mode that fails, which is the interpreter if that differs from CRuby, and what is wrong.
    fn first_fault(&mut self, modes: &[Mode; 2], source: &str, is_apart: bool) -> Option<(Mode, String)> {
        let run =
            |mode: &Mode| if is_apart { (mode.run_command(source), Default::default()) } else { mode.run(source) };
        let count = |counter: &AtomicU64, is_so: bool| _ = counter.fetch_add(is_so.into(), Relaxed);
        let (interpreted, _) = run(&Mode::interpreted());
        let own = cruby::comparable(interpreted.clone());
        let on_cruby = self.cruby.as_mut().and_then(|cruby| cruby.run(source));
        let [(plain, counters), (stressed, stressed_counters)] = modes.each_ref().map(run);
        count(&self.tally.ran, true);
        count(&self.tally.ran_on_cruby, on_cruby.is_some());
        count(&self.tally.compiled, counters.get("compiled_iseq_count") > Some(&0));
        count(&self.tally.left_compiled_code, counters.get("side_exit_count") > Some(&0));
        count(&self.tally.invalidated, counters.get("invalidation_count") > Some(&0));
        count(&self.tally.were_forced_to_leave, stressed_counters.get("side_exit_count") > Some(&0));
        let fault = |mode: &Mode, expected, found| Some((mode.clone(), difference(expected, found)?));
        fault(&modes[0], &interpreted, &plain)
            .or_else(|| fault(&modes[1], &interpreted, &stressed))
            .or_else(|| fault(&Mode::interpreted(), on_cruby.as_ref().unwrap_or(&own), &own))
    }

    /// How a mode differs from the interpreter, or the interpreter from CRuby.
    fn compare(&mut self, mode: &Mode, source: &str) -> Option<String> {
        let (expected, found) = match &mut self.cruby {
            Some(cruby) if mode.is_interpreted() => (cruby.run(source)?, cruby::comparable(mode.run_command(source))),
            _ => (Mode::interpreted().run_command(source), mode.run_command(source)),
        };
        expected.is_ok().then(|| difference(&expected, &found))?
    }

    fn try_seed(&mut self, seed: u64) {
        let (mut program, mut random) = (Tree::generate(seed), Random(!seed));
        let (source, modes) = (program.source(), [Mode::compiled(&mut random), Mode::stressed(&mut random)]);
        // If it crashes this process, that file tells.
        save(&format!("running_{}", self.number), seed, &modes, &source);
        let shrinks = setting("LAZULI_SHRINK", 0) != 0;
        let Some((mode, mut problem)) = self.first_fault(&modes, &source, shrinks) else { return };
        if shrinks {
            program.shrink(|source| self.compare(&mode, source).map(|smaller| problem = smaller).is_some());
        }
        self.tally.failed.fetch_add(1, Relaxed);
        let (against, flags) = (if mode.is_interpreted() { "CRuby" } else { "--no-jit" }, mode.flags().join(" "));
        let path = save(&seed.to_string(), seed, &[mode], &program.source());
        eprintln!("seed {seed}: vm run {flags} {} against {against}: {problem}\n", path.display());
    }
}

#[test]
fn generated_programs_print_the_same_in_every_mode() {
    let (first, count) = (setting("LAZULI_SEED", 0), setting("LAZULI_PROGRAMS", 200));
    let workers = setting("LAZULI_WORKERS", std::thread::available_parallelism().map_or(2, |cores| cores.get() as u64));
    let (next, tally) = (AtomicU64::new(first), Tally::default());
    let work = |number| {
        let mut worker = Worker { number, cruby: Cruby::start(), tally: &tally };
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|seed| seed - first < count) {
            worker.try_seed(seed);
            if (seed - first + 1).is_multiple_of(5000) {
                eprintln!("{tally:?}");
            }
        }
    };
    std::thread::scope(|scope| (0..workers).for_each(|number| _ = scope.spawn(move || work(number))));
    eprintln!("{tally:?}");
    assert_eq!(tally.failed.into_inner(), 0, "some programs failed");
    let is_counted = count >= 100 && setting("LAZULI_SHRINK", 0) == 0;
    assert!(!is_counted || 2 * tally.left_compiled_code.into_inner() > count, "too few left compiled code");
}

//! Runs each `tests/**/NAME.rb` that has a `NAME.out` in every mode, and compares what it prints.
//!
//! `LAZULI_TESTS=text` chooses the programs whose path contains that text. `LAZULI_SKIP` lists paths to leave out.

mod support;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use support::{MODES, run, vm};

const MOST_LINES_SHOWN: usize = 8;

/// A program in one of these folders tests nothing unless it is compiled after the usual profiling, which `COUNTED` shows.
const ABOUT_THE_JIT: [&str; 2] = ["tests/jit", "tests/lazy_frames"];
const COUNTED: &[&str] = &["--jit-threads=0", "--jit-promotion-threshold=0", "--jit-stats=json"];

fn has_compiled(report: &str) -> bool {
    let count = report.rsplit_once("\"compiled_iseq_count\":").map(|(_, rest)| rest.trim_start());
    count.is_some_and(|count| !count.starts_with('0'))
}

fn find_programs(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().expect("the folder is readable").flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            find_programs(&path, found);
        } else if path.extension().is_some_and(|it| it == "rb") && path.with_extension("out").exists() {
            found.push(path);
        }
    }
}

/// The lines between the common start and the common end.
fn difference(expected: &[u8], actual: &[u8]) -> String {
    let [expected, actual] = [expected, actual].map(|text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>());
    let start = expected.iter().zip(&actual).take_while(|(left, right)| left == right).count();
    let (expected, actual) = (&expected[start..], &actual[start..]);
    let end = expected.iter().rev().zip(actual.iter().rev()).take_while(|(left, right)| left == right).count();
    let mut shown = format!("from line {} on (- expected, + printed):\n", start + 1);
    for (mark, lines) in [('-', expected), ('+', actual)] {
        for line in lines[..lines.len() - end].iter().take(MOST_LINES_SHOWN) {
            shown += &format!("  {mark} {}\n", String::from_utf8_lossy(line));
        }
    }
    shown
}

/// What is wrong in the first mode that fails.
fn fault(root: &Path, program: &Path) -> Option<String> {
    let expected = std::fs::read(program.with_extension("out")).expect("the expected output is readable");
    let is_about_jit = ABOUT_THE_JIT.iter().any(|folder| program.starts_with(root.join(folder)));
    MODES.into_iter().chain(is_about_jit.then_some(COUNTED)).find_map(|mode| {
        let ran = run(vm(mode).arg(program.file_name()?).current_dir(program.parent()?), b"");
        let problem = if !ran.status.success() {
            let lines = ran.stderr.lines().take(MOST_LINES_SHOWN);
            lines.fold(format!("{}\n", ran.status), |shown, line| shown + "  " + line + "\n")
        } else if mode == COUNTED && !has_compiled(&ran.stderr) {
            "nothing got hot enough to be compiled\n".into()
        } else {
            (ran.stdout != expected).then(|| difference(&expected, &ran.stdout))?
        };
        Some(format!("vm run {} {}: {problem}", mode.join(" "), program.strip_prefix(root).ok()?.display()))
    })
}

#[test]
fn programs_print_what_they_should_in_every_mode() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in a workspace");
    let (mut programs, filter) = (Vec::new(), std::env::var("LAZULI_TESTS").unwrap_or_default());
    find_programs(&root.join("tests"), &mut programs);
    programs.retain(|path| path.strip_prefix(root).is_ok_and(|it| it.to_string_lossy().contains(&filter)));
    let skipped = std::env::var("LAZULI_SKIP").unwrap_or_default();
    programs.retain(|path| !skipped.split_whitespace().any(|it| path.ends_with(it)));
    assert!(!programs.is_empty(), "there are no test programs");

    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::from_fn(|| programs.get(next.fetch_add(1, Ordering::Relaxed)));
        claimed.filter_map(|program| fault(root, program)).collect::<Vec<_>>()
    };
    let mut faults: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..std::thread::available_parallelism().map_or(2, usize::from)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("the worker ends")).collect()
    });
    faults.sort();
    assert!(faults.is_empty(), "{} of {} programs failed:\n\n{}", faults.len(), programs.len(), faults.join("\n"));
}

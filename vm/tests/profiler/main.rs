//! The report of `--jit-stats`, `--profile` and `Lazuli.profile`.
//!
//! The programs run for a set amount of CPU time, and the tests look at ranks and at shares of that, so the machine's
//! load does not matter. The page has its own tests, in `vm/profiler/page`.

mod endings;
mod report;
mod shares;
#[allow(dead_code, reason = "it has modes of its own")]
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Run, run, vm};

/// `for_cpu(seconds) { … }` runs its block over and over. It is one line, so a program's own start at line 2.
const PRELUDE: &str = "def cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID); \
                       def for_cpu(seconds) = (stop = cpu + seconds; yield while cpu < stop)\n";

/// A new empty folder.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("profiler").join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn run_in(folder: &Path, flags: &[&str], program: &str) -> Run {
    std::fs::write(folder.join("main.rb"), format!("{PRELUDE}{program}")).unwrap();
    run(vm(flags).arg("main.rb").current_dir(folder), b"")
}

struct Frame {
    /// Without its place.
    name: String,
    tier: String,
    is_inlined: bool,
}

struct Sample {
    thread: String,
    /// Newest first.
    frames: Vec<Frame>,
    weight: f64,
}

impl Sample {
    fn has(&self, name: &str) -> bool {
        self.frames.iter().any(|frame| frame.name == name)
    }
}

/// Reads the Firefox profiler's format.
fn read_samples(path: &Path) -> Vec<Sample> {
    let profile: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let index = |value: &Value| value.as_u64().map(|it| it as usize);
    let mut samples = Vec::new();
    for thread in profile["threads"].as_array().unwrap() {
        let frame_of = |stack: usize| {
            let (table, frame) = (&thread["frameTable"], index(&thread["stackTable"]["frame"][stack]).unwrap());
            let name = index(&thread["funcTable"]["name"][index(&table["func"][frame]).unwrap()]).unwrap();
            let label = thread["stringArray"][name].as_str().unwrap();
            let category = &profile["meta"]["categories"][index(&table["category"][frame]).unwrap()];
            Frame {
                name: label.split(" (").next().unwrap().into(),
                tier: category["name"].as_str().unwrap().into(),
                is_inlined: category["subcategories"][index(&table["subcategory"][frame]).unwrap()] == "inlined",
            }
        };
        for (number, stack) in thread["samples"]["stack"].as_array().unwrap().iter().enumerate() {
            let stacks = std::iter::successors(index(stack), |&it| index(&thread["stackTable"]["prefix"][it]));
            samples.push(Sample {
                thread: thread["name"].as_str().unwrap().into(),
                frames: stacks.map(frame_of).collect(),
                weight: thread["samples"]["weight"][number].as_f64().unwrap(),
            });
        }
    }
    samples
}

fn weight(samples: &[Sample], is_counted: impl Fn(&Sample) -> bool) -> f64 {
    samples.iter().filter(|it| is_counted(it)).map(|it| it.weight).sum()
}

/// Its samples, and what it printed.
fn profile(name: &str, flags: &[&str], program: &str) -> (Vec<Sample>, String) {
    let folder = scratch(name);
    let ran = run_in(&folder, &[flags, &["--profile=out.json"]].concat(), program);
    assert!(ran.status.success(), "{}", ran.stderr);
    (read_samples(&folder.join("out.json")), String::from_utf8(ran.stdout).unwrap())
}

/// The percentage of each line, from the data of a page.
fn line_shares(name: &str, flags: &[&str], program: &str) -> BTreeMap<i64, f64> {
    let folder = scratch(name);
    let ran = run_in(&folder, &[flags, &["--profile=out.html"]].concat(), program);
    assert!(ran.status.success(), "{}", ran.stderr);
    let page = std::fs::read_to_string(folder.join("out.html")).unwrap();
    let data = page.split("application/json\">").nth(1).and_then(|rest| rest.split("</script>").next()).unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let lines = data["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["line"].as_i64().unwrap(), it["weight"].as_f64().unwrap()));
    let total: f64 = lines.clone().map(|(_, weight)| weight).sum();
    lines.map(|(line, weight)| (line, 100.0 * weight / total)).collect()
}

/// The flags that keep hot code in each tier.
const TIERS: [(&str, &[&str]); 3] = [
    ("interpreter", &["--no-jit"]),
    ("quick", &["--jit-threads=0", "--jit-call-threshold=5", "--jit-promotion-threshold=1000000000"]),
    ("optimized", &["--jit-threads=0", "--jit-call-threshold=5", "--jit-promotion-threshold=0"]),
];

//! The collector's flags, and what it frees.

mod support;

use std::collections::BTreeMap;

use support::{MODES, Run, run, vm};

fn program(name: &str) -> String {
    format!("{}/tests/collector/{name}.rb", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn succeed(arguments: &[&str]) -> Run {
    let ran = run(&mut vm(arguments), b"");
    assert!(ran.status.success(), "{arguments:?}: {}: {}", ran.status, ran.stderr);
    ran
}

fn counters(arguments: &[&str]) -> BTreeMap<String, u64> {
    let report = succeed(&[&["--gc-stats"], arguments].concat()).stderr;
    let pairs = report.lines().map(|line| line.split_once(':').unwrap());
    pairs.map(|(name, count)| (name.into(), count.trim().parse().unwrap())).collect()
}

#[test]
fn a_script_survives_the_limit() {
    for mode in &MODES[..3] {
        assert_eq!(succeed(&[mode, &["--max-heap=8M", &program("exhaustion")][..]].concat()).stdout, b"done\n");
    }
}

#[test]
fn what_a_script_makes_up_and_drops_fits_a_small_heap() {
    for mode in &MODES[..3] {
        assert_eq!(succeed(&[mode, &["--max-heap=4M", &program("churn")][..]].concat()).stdout, b"done\n");
    }
}

#[test]
fn a_forked_child_marks_on_several_threads() {
    let script = "all = Array.new(200_000) { [it] }; GC.start
        Process.wait(fork { GC.start; p all.sum(&:first) }); GC.start; p $?.success?";
    assert_eq!(succeed(&["--gc-threads=4", "-e", script]).stdout, b"19999900000\ntrue\n");
}

#[test]
fn a_script_that_ignores_the_limit_ends() {
    let script = "$all = []; loop { begin; loop { $all << 'x' * 1000 }; rescue NoMemoryError; end }";
    let ran = run(&mut vm(&["--max-heap=4M", "-e", script]), b"");
    assert_eq!(ran.status.code(), Some(1));
    assert!(ran.stderr.contains("failed to allocate memory (NoMemoryError)"), "{}", ran.stderr);
}

#[test]
#[cfg(target_os = "linux")]
fn a_script_survives_the_limit_of_the_os() {
    let limit = "Process.setrlimit(:AS, File.read('/proc/self/statm').to_i * 4096 + (120 << 20))";
    for growth in ["all << 'x' * 4000", "all << 1", "all << (1 << 400_000)"] {
        let script = format!("{limit}; all = []; begin; {growth} while true; rescue NoMemoryError; puts :ok; end");
        assert_eq!(succeed(&["--gc-threads=1", "--no-jit", "-e", &script]).stdout, b"ok\n");
    }
}

#[test]
fn refuses_bad_settings() {
    for flag in ["--max-heap", "--max-heap=0", "--max-heap=1X", "--max-heap=99999999999G", "--gc-threads=0"] {
        let ran = run(&mut vm(&[flag, "-e", "1"]), b"");
        assert!(ran.status.code() == Some(1) && ran.stderr.contains("needs a positive"), "{flag}: {}", ran.stderr);
    }
}

#[test]
fn counts_collections_and_the_work_of_each_thread() {
    let script = "all = Array.new(300_000) { [it] }; GC.start";
    let alone = counters(&["--gc-threads=1", "-e", script]);
    assert!(alone["minor_gc_count"] > 0 && alone["major_gc_count"] > 0 && alone["heap_live_bytes"] > 9_000_000);
    assert!(alone["major_pause_max_us"] >= alone["major_pause_p50_us"] && alone["major_pause_p50_us"] > 0);
    assert!(alone["worker_0_share_percent"] == 100 && !alone.contains_key("worker_1_marked"));
    assert!(!counters(&["--gc-threads=4", "-e", "GC.start"]).contains_key("worker_1_marked"));
}

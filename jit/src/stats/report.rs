//! The report of `--jit-stats`, as text and as JSON.

use std::fmt::Write;
use std::sync::atomic::Ordering;

use super::{Counter, Stats, Topic};
use crate::Jit;

const PLACES_SHOWN: usize = 10;

/// In the order of `Activity`.
const ACTIVITIES: [&str; 5] = ["compiled code", "interpreter", "builtins", "garbage collector", "compiler"];

const TOPICS: [(Topic, &str); 7] = [
    (Topic::Exit, "Exits to the interpreter"),
    (Topic::DynamicCall, "Dynamic calls"),
    (Topic::Builtin, "Builtins that are not specialized"),
    (Topic::LazyFrame, "Lazy frames"),
    (Topic::NotInlined, "Calls that are not inlined"),
    (Topic::Allocation, "Allocations that remain"),
    (Topic::Failure, "Compilations that failed"),
];

fn percent(part: u64, whole: u64) -> String {
    format!("{:5.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// One flat object of the counters. It starts a line even if the script's own last one was not ended.
pub fn json_report(jit: Option<&Jit>) -> String {
    let members: Vec<_> = Jit::counters(jit).into_iter().map(|(name, count)| format!("\"{name}\":{count}")).collect();
    format!("\n{{{}}}\n", members.join(","))
}

pub fn text_report(jit: Option<&Jit>) -> String {
    let (counters, mut out) = (Jit::counters(jit), String::from("Counters\n"));
    for (counter, &(name, count)) in Counter::ALL.iter().zip(&counters) {
        let whole = counter.part_of().map(|whole| counters[whole as usize]);
        let share = whole.map_or(String::new(), |(name, whole)| format!("  {} of {name}", percent(count, whole)));
        _ = writeln!(out, "  {:<24}{:>16}{share}", format!("{name}:"), grouped(count));
    }
    if let Some(jit) = jit {
        add_times(&mut out, &jit.stats);
        TOPICS.into_iter().for_each(|(topic, heading)| add_places(&mut out, &jit.stats, topic, heading));
    }
    out
}

fn add_times(out: &mut String, stats: &Stats) {
    let samples = stats.samples.each_ref().map(|count| count.load(Ordering::Relaxed));
    let all: u64 = samples.iter().sum();
    if all > 0 {
        _ = writeln!(out, "\nTime on the program's thread ({} samples)", grouped(all));
        for (name, count) in ACTIVITIES.into_iter().zip(samples) {
            _ = writeln!(out, "  {name:<24}{:>16}", percent(count, all));
        }
    }
}

fn add_places(out: &mut String, stats: &Stats, topic: Topic, heading: &str) {
    let findings = stats.findings.borrow();
    let mut found: Vec<_> = findings.iter().filter(|(it, count)| it.topic == topic && count.get() > 0).collect();
    found.sort_by_key(|(_, count)| std::cmp::Reverse(count.get()));
    let all: u64 = found.iter().map(|(_, count)| count.get()).sum();
    if all > 0 {
        _ = writeln!(out, "\n{heading}: {}", grouped(all));
    }
    for (finding, count) in found.into_iter().take(PLACES_SHOWN) {
        let (share, count) = (percent(count.get(), all), grouped(count.get()));
        _ = writeln!(out, "  {count:>13} {share}  {}: {}", finding.place, finding.reason);
    }
}

//! The lists of what held compiled code back, each ranked by its estimated cost.

use std::cmp::Reverse;
use std::time::Duration;

use lazuli_jit::{Finding, Jit, Topic};
use rustc_hash::FxHashMap;

use super::Length;
use super::text::{Align, grouped, milliseconds, place, table};
use crate::lines::HotLine;
use crate::profile::Profile;
use crate::ticker::PERIOD;

/// In the short report, a finding must cost one part in so many of the time.
const NEGLIGIBLE: u64 = 100;

struct Kind {
    topic: Topic,
    heading: &'static str,
    advice: &'static str,
    /// About what one costs beyond the best that the compiler could do.
    nanoseconds: u64,
}

#[rustfmt::skip]
const KINDS: [Kind; 8] = [
    Kind { topic: Topic::Exit, nanoseconds: 500, heading: "Exits to the interpreter", advice: "keep a hot line to the types and paths that it started with" },
    Kind { topic: Topic::Invalidation, nanoseconds: 0, heading: "Invalidations", advice: "define methods and constants before the hot code runs" },
    Kind { topic: Topic::DynamicCall, nanoseconds: 8, heading: "Dynamic calls", advice: "keep a call to four classes or blocks, and pass plain arguments" },
    Kind { topic: Topic::Builtin, nanoseconds: 3, heading: "Builtins that are not specialized", advice: "look for an unusual operand, such as a huge Integer" },
    Kind { topic: Topic::LazyFrame, nanoseconds: 300, heading: "Walks of the stack", advice: "do not raise on a common path" },
    Kind { topic: Topic::NotInlined, nanoseconds: 3, heading: "Calls that are not inlined", advice: "split a long method so that its hot part is short" },
    Kind { topic: Topic::Allocation, nanoseconds: 10, heading: "Allocations that remain", advice: "do not store a short-lived object, and freeze literals" },
    Kind { topic: Topic::Failure, nanoseconds: 0, heading: "Compilations that failed", advice: "split a huge method" },
];

struct Costed<'a> {
    finding: &'a Finding,
    nanoseconds: u64,
}

/// The costliest list first.
pub fn lists(jit: &Jit, profile: &Profile, lines: &[HotLine], length: Length) -> Vec<String> {
    let sampled: FxHashMap<_, _> = lines.iter().map(|line| ((line.path.as_str(), line.line), line.weight)).collect();
    let findings = jit.findings();
    let mut lists = Vec::new();
    for kind in &KINDS {
        let costed = findings.iter().filter(|finding| finding.topic == kind.topic).map(|finding| {
            let mut nanoseconds = finding.count.saturating_mul(kind.nanoseconds);
            if profile.stacks.is_own_path(&finding.place.path) {
                // It cannot have cost more than its line was seen to, give or take a sample.
                let seen = sampled.get(&(finding.place.path.as_str(), finding.place.line)).copied().unwrap_or(0);
                nanoseconds = nanoseconds.min(seen + PERIOD.as_nanos() as u64);
            }
            Costed { finding, nanoseconds: nanoseconds + finding.wasted.as_nanos() as u64 }
        });
        // What the compiler has lost or refused is always told, since no count shows what that costs later on.
        let matters = |it: &Costed| {
            kind.nanoseconds == 0
                || profile.stacks.is_own_path(&it.finding.place.path) && it.nanoseconds > profile.total / NEGLIGIBLE
        };
        let mut costed: Vec<_> = costed.filter(|it| length == Length::All || matters(it)).collect();
        costed.sort_by_key(|it| Reverse((it.nanoseconds, it.finding.count)));
        if !costed.is_empty() {
            lists.push((costed.iter().map(|it| it.nanoseconds).sum::<u64>(), kind, costed));
        }
    }
    lists.sort_by_key(|&(cost, ..)| Reverse(cost));
    let most_rows = if length == Length::All { usize::MAX } else { (9 / lists.len().max(1)).min(4) };
    lists.into_iter().map(|(cost, kind, costed)| list(kind, cost, &costed, most_rows, length)).collect()
}

fn list(kind: &Kind, cost: u64, costed: &[Costed], most_rows: usize, length: Length) -> String {
    let time = |nanoseconds| milliseconds(Duration::from_nanos(nanoseconds));
    let rows = costed.iter().take(most_rows).map(|&Costed { finding, nanoseconds }| {
        let at = place(&finding.place.path, finding.place.line, length);
        vec![
            time(nanoseconds),
            format!("{}×", grouped(finding.count)),
            format!("{at} in '{}': {}", finding.place.label, finding.reason),
        ]
    });
    let rest =
        if costed.len() > most_rows { format!(" in {} places", grouped(costed.len() as u64)) } else { String::new() };
    format!(
        "{}, about {}{rest}: {}\n{}",
        kind.heading,
        time(cost),
        kind.advice,
        table(&[Align::Right; 2], rows.collect())
    )
}

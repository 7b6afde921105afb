//! The report of `--jit-stats`: where the time went, then why, then what to change.

mod findings;
mod text;

use std::fmt::Write;
use std::time::Duration;

use lazuli_jit::Jit;
use text::{Align, grouped, milliseconds, percent, place, table};

use crate::lines::{HotLine, Sources};
use crate::profile::Profile;
use crate::stacks::Tier;

/// How much longer a unit of `TierStats::work` takes the interpreter, on average. The benchmarks range from 1.5 to 3.6.
const NANOSECONDS_PER_WORK: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// About one screen, with nothing that is negligible.
    Short,
    All,
}

/// One flat object of the counters. It starts a line even if the script's own last one was not ended.
pub fn json(jit: Option<&Jit>) -> String {
    let members: Vec<_> = Jit::counters(jit).into_iter().map(|(name, count)| format!("\"{name}\":{count}")).collect();
    format!("\n{{{}}}\n", members.join(","))
}

/// The profile is one of `Mode::Delay`.
pub fn text(jit: Option<&Jit>, profile: &Profile, length: Length) -> String {
    let lines = profile.hot_lines();
    let mut sections = vec![hottest_lines(profile, &lines, length), tiers(jit, profile)];
    if let Some(jit) = jit {
        sections.extend(findings::lists(jit, profile, &lines, length));
    }
    sections.push(counters(jit, length));
    sections.join("\n")
}

fn hottest_lines(profile: &Profile, lines: &[HotLine], length: Length) -> String {
    let total = milliseconds(Duration::from_nanos(profile.total));
    if lines.is_empty() {
        return "Hottest lines: none, since the program ended before one was sampled\n".into();
    }
    let (most_rows, least_weight, most_chars) = match length {
        Length::Short => (8, (profile.total / 100).min(lines[0].weight), 56),
        Length::All => (100, 0, usize::MAX),
    };
    let mut sources = Sources::of(profile);
    let rows = lines.iter().take(most_rows).filter(|line| line.weight >= least_weight).map(|line| {
        vec![
            percent(line.weight, profile.total),
            place(&line.path, line.line, length),
            line.tier.name().into(),
            line.cause(),
            text::cut(sources.line(line, line.line).unwrap_or(&line.method).trim(), most_chars),
        ]
    });
    format!("Hottest lines, of {total}\n{}", table(&[Align::Right], rows.collect()))
}

fn tiers(jit: Option<&Jit>, profile: &Profile) -> String {
    let weights = profile.by_tier();
    let mut rows = Vec::new();
    for tier in Tier::ALL {
        let weight = weights[tier as usize];
        let mut row = vec![percent(weight, profile.total), tier.name().into()];
        let compiled = [Tier::Quick, Tier::Optimized].iter().position(|&it| it == tier).zip(jit);
        match compiled.map(|(index, jit)| jit.tiers()[index]) {
            Some(stats) => {
                let saved = (stats.work.get() as f64 * NANOSECONDS_PER_WORK) as u64;
                row.push(format!(
                    "{} compiled in {}, to {} KiB, which saved about {}",
                    grouped(stats.compilations.get()),
                    milliseconds(stats.compile_time.get()),
                    grouped(stats.code_bytes.get().div_ceil(1024) as u64),
                    milliseconds(Duration::from_nanos(saved)),
                ));
            }
            None if weight == 0 || weight < profile.total / 1000 => continue,
            None => {}
        }
        rows.push(row);
    }
    format!("Time by tier\n{}", table(&[Align::Right], rows))
}

fn counters(jit: Option<&Jit>, length: Length) -> String {
    let counters = Jit::counters(jit);
    let height = if length == Length::Short { counters.len().div_ceil(3) } else { counters.len() };
    let mut out = String::from("Counters\n");
    let row = |first| {
        counters.iter().skip(first).step_by(height).flat_map(|&(name, count)| [format!("{name}:"), grouped(count)])
    };
    out += &table(&[Align::Left, Align::Right].repeat(3), (0..height).map(|first| row(first).collect()).collect());
    if length == Length::Short {
        _ = writeln!(out, "\n--jit-stats=all shows the rest, and --profile=FILE.html the callers.");
    }
    out
}

//! Measures all that `docs/performance.md` shows, and rewrites its tables and its chart.

use std::path::{Path, PathBuf};

use crate::engine::{Engine, Timing, Trial, geometric_mean, measure};
use crate::options::{Options, Peer, bench_folder};

struct Section {
    heading: &'static str,
    /// Of ruby-bench or of `bench/programs`. `NAME:PART` is one part of a program.
    benchmarks: &'static str,
    /// Whether its programs take long to get warm.
    is_large: bool,
}

const SECTIONS: [Section; 6] = [
    Section { heading: "Rails", benchmarks: "railsbench erubi-rails activerecord sequel", is_large: true },
    Section {
        heading: "Large programs",
        benchmarks: "liquid-compile liquid-render mail psych-load rubocop graphql",
        is_large: true,
    },
    Section {
        heading: "Applications and gems",
        benchmarks: "optcarrot rubykon ruby-json etanni chunky-png erubi rack addressable/parse",
        is_large: false,
    },
    Section {
        heading: "Kernels",
        benchmarks: "ruby-xor fib matmul nqueens sudoku nbody fannkuchredux blurhash binarytrees gcbench splay",
        is_large: false,
    },
    Section {
        heading: "Idiomatic programs",
        benchmarks: "raytracer rules_engine log_report byte_codec scoped_cleanup",
        is_large: false,
    },
    Section {
        heading: "Weak spots",
        benchmarks: "weak_spots:big_multiply weak_spots:big_to_s weak_spots:big_modular_power weak_spots:big_gcd \
                     weak_spots:unicode_upcase weak_spots:encode_utf16",
        is_large: false,
    },
];

/// So that a loop that folds away cannot carry a mean.
const MOST_COUNTED: f64 = 20.0;

struct Row {
    name: &'static str,
    own: Timing,
    yjit: Timing,
}

fn find(name: &str, ruby_bench: &Path) -> Result<PathBuf, String> {
    let places = [
        bench_folder().join(format!("programs/{name}.rb")),
        ruby_bench.join(format!("benchmarks/{name}.rb")),
        ruby_bench.join(format!("benchmarks/{name}/benchmark.rb")),
    ];
    let found = places.iter().find_map(|path| path.canonicalize().ok());
    found.ok_or_else(|| format!("{} has no benchmark {name}", ruby_bench.display()))
}

fn measure_section(section: &Section, engines: [&Engine; 2], ruby_bench: &Path) -> Result<Vec<Row>, String> {
    let (seconds, rounds) = if section.is_large { (20.0, 1) } else { (1.0, 2) };
    let row = |benchmark: &'static str| {
        eprintln!("{benchmark}");
        let (name, part) = benchmark.split_once(':').map_or((benchmark, None), |(name, part)| (name, Some(part)));
        let trial = Trial { program: &find(name, ruby_bench)?, part, seconds };
        let timings = measure(&engines, &trial, rounds).map_err(|why| format!("{benchmark} {why}"))?;
        Ok(Row { name: part.unwrap_or(name), own: timings[0], yjit: timings[1] })
    };
    section.benchmarks.split_whitespace().map(row).collect()
}

/// No ratio is rounded in Lazuli's favour.
fn ratios([warm, cold, memory]: [f64; 3]) -> [String; 3] {
    let speed_up = |ratio: f64| format!("{:.2}×", (ratio * 100.0).floor() / 100.0);
    [speed_up(warm), speed_up(cold), format!("{:.2}", (memory * 100.0).ceil() / 100.0)]
}

fn table(rows: &[Row]) -> String {
    let quotients =
        |Row { own, yjit, .. }: &Row| [yjit.warm / own.warm, yjit.cold / own.cold, own.peak_mib / yjit.peak_mib];
    let mut text = String::from("| Benchmark | Warm speed | Cold speed | Memory | Warm ms | Cold ms | Peak MiB |\n");
    text += "|---|--:|--:|--:|--:|--:|--:|\n";
    for row in rows {
        let ([warm, cold, memory], Row { name, own, .. }) = (ratios(quotients(row)), row);
        let costs = format!("{:.1} | {:.0} | {:.0}", own.warm * 1e3, own.cold * 1e3, own.peak_mib);
        text += &format!("| {name} | {warm} | {cold} | {memory} | {costs} |\n");
    }
    let mean = |column: usize| geometric_mean(rows.iter().map(|row| quotients(row)[column].min(MOST_COUNTED)));
    let [warm, cold, memory] = ratios([0, 1, 2].map(mean));
    text + &format!("| mean | **{warm}** | **{cold}** | **{memory}** | | | |\n")
}

/// The page with another table in place of the first one under a heading.
fn with_table(page: &str, heading: &str, table: &str) -> Option<String> {
    let section = page.find(&format!("\n## {heading}\n"))? + 1;
    let start = section + page[section..].split("\n## ").next()?.find("\n|")? + 1;
    let old: usize = page[start..].split_inclusive('\n').take_while(|line| line.starts_with('|')).map(str::len).sum();
    Some([&page[..start], table, &page[start + old..]].concat())
}

/// It changes nothing unless every benchmark has run.
pub fn write(options: &Options, ruby_bench: &Path) -> Result<(), String> {
    let yjit = |peer| Engine::ruby(options.ruby.clone().unwrap_or("ruby".into()), Some(peer));
    let (tuned, untuned) = (yjit(Peer::Yjit)?, yjit(Peer::UntunedYjit)?);
    let lazuli = Engine::lazuli(options.vm.clone())?;
    let path = bench_folder().join("../docs/performance.md");
    let failure = |error: std::io::Error| format!("{}: {error}", path.display());

    let mut tables = Vec::new();
    for section in &SECTIONS {
        let peer = if section.is_large { &untuned } else { &tuned };
        tables.push(table(&measure_section(section, [&lazuli, peer], ruby_bench)?));
    }
    let mut page = std::fs::read_to_string(&path).map_err(failure)?;
    for (Section { heading, .. }, table) in SECTIONS.iter().zip(tables) {
        page = with_table(&page, heading, &table).ok_or(format!("the page has no table under {heading}"))?;
    }
    std::fs::write(&path, page).map_err(failure)?;
    let chart = lazuli.run(&bench_folder().join("chart.rb"), &path)?;
    std::fs::write(path.with_extension("svg"), chart).map_err(failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_table_under_the_heading_is_replaced() {
        let page = "# T\n\n## A\n\ntext\n\n## B\n\n| old |\n|---|\n\nafter\n\n| other |\n";
        assert_eq!(with_table(page, "B", "| new |\n").unwrap(), page.replace("| old |\n|---|", "| new |"));
        assert_eq!(with_table(page, "A", "| new |\n"), None);
    }

    #[test]
    fn the_page_has_every_table() {
        let page = include_str!("../../docs/performance.md");
        assert!(SECTIONS.iter().all(|section| with_table(page, section.heading, "").is_some()));
    }

    #[test]
    fn ratios_are_rounded_against_lazuli() {
        assert_eq!(ratios([1.999, 0.456, 1.201]), ["1.99×", "0.45×", "1.21"]);
    }
}

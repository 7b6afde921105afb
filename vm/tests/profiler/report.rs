//! The report of `--jit-stats`, on programs with planted causes.

use crate::{run_in, scratch};

fn report(name: &str, flag: &str, program: &str) -> String {
    let ran = run_in(&scratch(name), &["--jit-threads=0", flag], program);
    assert!(ran.status.success(), "{}", ran.stderr);
    ran.stderr
}

fn section<'a>(report: &'a str, heading: &str) -> &'a str {
    report.split("\n\n").find(|section| section.starts_with(heading)).unwrap_or_default()
}

/// Each cause is on a line of its own, among lines that run as often and cost little.
const PLANTED: &str = "SHAPES = Array.new(12) { Class.new { def area = 1 }.new } * 40
def tally(n) = n + 1
def megamorphic(shape) = shape.area + shape.area + shape.area + shape.area # planted
def exception(text) = (Integer(text) rescue 0) # planted
def quadratic(seen, item) = seen.include?(item) # planted
def allocation(n) = ($kept = [[n], [n], {n:}, [n, n]]) # planted
def wait = sleep(0.3) # planted
seen = Array.new(3000) { it.to_s }
for_cpu(0.5) { SHAPES.each { megamorphic(it) } }
for_cpu(0.3) { 100.times { exception('n/a'); tally(it) } }
for_cpu(0.3) { 100.times { $found = quadratic(seen, 'none'); tally(it) } }
for_cpu(0.3) { 1000.times { allocation(it); tally(it) } }
wait";

#[test]
fn it_opens_with_the_planted_lines_and_their_causes() {
    let report = report("planted", "--jit-stats", PLANTED);
    let rows: Vec<_> = report.lines().skip(1).take(6).collect();
    let expected = [
        ("main.rb:4 ", "shape.area"),
        ("main.rb:5 ", "Kernel#Integer"),
        ("main.rb:6 ", "Array#include?"),
        ("main.rb:7 ", "def allocation"),
        ("main.rb:8 ", "Kernel#sleep, 100% waiting"),
    ];
    for (place, cause) in expected {
        assert!(rows.iter().any(|row| row.contains(place) && row.contains(cause)), "{place}{cause}:\n{report}");
    }
    assert!(report.lines().count() <= 50, "{report}");
}

#[test]
fn a_list_names_a_cause_that_matters_and_leaves_out_one_that_does_not() {
    let program = "SHAPES = Array.new(12) { Class.new { def area = 1 }.new } * 400
        def rare(text) = (Integer(text) rescue 0)
        300.times { rare('n/a') }
        for_cpu(0.5) { SHAPES.each { it.area + it.area } }";
    let short = report("ranked", "--jit-stats", program);
    assert!(section(&short, "Dynamic calls").contains("main.rb:5 in"), "{short}");
    assert_eq!(section(&short, "Walks of the stack"), "");
    let all = report("ranked", "--jit-stats=all", program);
    assert!(section(&all, "Walks of the stack").contains("main.rb:3 in 'Object#rare'"), "{all}");
    assert!(all.find("Dynamic calls") < all.find("Walks of the stack"), "{all}");
}

#[test]
fn a_built_in_library_is_charged_to_the_line_that_called_it() {
    let report = report("library", "--jit-stats", "require 'ostruct'\nfor_cpu(0.5) { OpenStruct.new(a: 1, b: 2) }");
    let first = report.lines().nth(1).unwrap();
    assert!(first.contains("main.rb:3 ") && first.contains("OpenStruct#initialize"), "{report}");
    assert!(!section(&report, "Hottest").contains("<internal"), "{report}");
}

#[test]
fn an_installed_copy_of_a_standard_library_is_charged_to_its_caller_and_other_gems_are_not() {
    for (gem, hottest) in [("ostruct-9.0.0", "main.rb:3 "), ("other-9.0.0", "work.rb:1 ")] {
        let folder = scratch(gem);
        let lib = folder.join(format!("gems/{gem}/lib"));
        std::fs::create_dir_all(&lib).unwrap();
        std::fs::create_dir_all(folder.join("specifications")).unwrap();
        std::fs::write(lib.join("work.rb"), "def work = 1000.times { $kept = it.to_s }").unwrap();
        let program = format!("require './gems/{gem}/lib/work'\nfor_cpu(0.3) {{ work }}");
        let report = run_in(&folder, &["--jit-stats"], &program).stderr;
        assert!(report.lines().nth(1).unwrap().contains(hottest), "{report}");
    }
}

#[test]
fn it_shows_both_tiers_and_what_made_code_invalid() {
    let program = "RATE = 2
        def price(n) = [n].sum { it * RATE }
        100_000.times { price(it) }
        Object.send(:remove_const, :RATE)";
    let report = report("tiers", "--jit-stats", program);
    let tiers = section(&report, "Time by tier");
    for name in ["quick", "optimized"] {
        let row = tiers.lines().find(|row| row.contains(name)).expect(tiers);
        assert!(row.contains("compiled in") && !row.contains(" 0 compiled") && row.contains("saved about"), "{report}");
    }
    assert!(section(&report, "Invalidations").contains("main.rb:5 in '<main>': a constant RATE was"), "{report}");
}

#[test]
fn source_cannot_steer_the_terminal() {
    let report = report("control", "--jit-stats=all", "for_cpu(0.1) { 9999.times { } } # \x1b[2J\x07 é");
    assert!(report.contains(" é") && !report.contains(['\x1b', '\x07']), "{report}");
}

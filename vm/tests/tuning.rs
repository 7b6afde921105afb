//! The JIT's flags, its report, and `Lazuli::JIT`.

#[allow(dead_code, reason = "it has modes of its own")]
mod support;

use support::{Run, run, vm};

fn run_program(flags: &[&str], program: &str) -> Run {
    let ran = run(vm(flags).args(["-e", program]), b"");
    assert!(ran.status.success(), "{}", ran.stderr);
    ran
}

fn output(flags: &[&str], program: &str) -> String {
    String::from_utf8(run_program(flags, program).stdout).unwrap()
}

const SLOW: &str = "SHAPES = Array.new(6) { Class.new { def area = 1 }.new }
def wait(steps) = (steps -= 1 while steps > 0)
def work(round)
  SHAPES[round % 6].area
  wait(2)
  $kept = [round]
  'text'.center(9)
  Integer('x') rescue nil
  round * (round == 990 ? 2**61 : 1)
end
1000.times { work(it) }";

#[test]
fn the_report_names_each_cause_with_its_place() {
    let report = run_program(&["--jit-threads=0", "--jit-stats=all"], SLOW).stderr;
    let expected = [
        ("Exits to the interpreter", "-e:9 in 'Object#work': a path ran that had not run before"),
        ("Dynamic calls", "-e:4 in 'Object#work': 'area' has had receivers of more than four classes"),
        ("Builtins that are not specialized", "-e:7 in 'Object#work': 'String#center'"),
        ("Walks of the stack", "-e:8 in 'Object#work': 'Kernel#Integer' raised"),
        ("Calls that are not inlined", "-e:5 in 'Object#work': 'Object#wait' has a loop"),
        ("Allocations that remain", "-e:6 in 'Object#work': a new Array"),
        ("Counters", "num_send_cfunc_inline:"),
    ];
    for (heading, line) in expected {
        let section = report.split("\n\n").find(|section| section.starts_with(heading));
        assert!(section.is_some_and(|section| section.contains(line)), "{heading} lacks {line}:\n{report}");
    }
}

#[test]
fn ruby_reads_and_resets_the_counters() {
    let program = "def hot = 1\n300.times { hot }\np Lazuli::JIT.enabled?, Lazuli::JIT.stats[:compiled_iseq_count] > 0\n\
                   Lazuli::JIT.reset_stats\np Lazuli::JIT.stats[:compiled_iseq_count]";
    assert_eq!(output(&["--jit-threads=0"], program), "true\ntrue\n0\n");
    assert_eq!(output(&["--no-jit"], program), "false\nfalse\n0\n");
    assert_eq!(output(&["--jit-threads=0", "--jit-call-threshold=301"], program), "true\nfalse\n0\n");
}

#[test]
fn only_code_that_goes_on_running_is_promoted() {
    let program = "def leaf(n) = n + 1\ndef middle(n) = [n, 2].sum { leaf(it) }\n\
                   def count = Lazuli::JIT.stats.values_at(:promoted_iseq_count, :side_exit_count).map(&:positive?)\n\
                   p (1..300).sum { middle(it) }, count\np (1..9000).sum { middle(it) }, count";
    let flags = ["--jit-threads=0", "--jit-promotion-threshold=2000"];
    assert_eq!(output(&flags, program), "46350\n[false, false]\n40540500\n[true, false]\n");
}

#[test]
fn a_running_loop_moves_from_quick_code_to_the_full_optimizer() {
    let program = "Pair = Struct.new(:low, :high)\n\
                   def split(n) = (low = n % 7; high = n / 7; low, high = high, low if low > high; Pair.new(low + 1, high * 2 + low * 3))\n\
                   sum = index = 0\nwhile (index += 1) <= 200_000 do sum += split(index).low end\n\
                   p sum, GC.stat[:total_allocated_objects] < 100_000";
    let run_with = |flag| output(&["--jit-threads=0", flag], program);
    assert_eq!(run_with("--jit-promotion-threshold=1000"), "799941\ntrue\n");
    assert_eq!(run_with("--jit-promotion-threshold=1000000"), "799941\nfalse\n");
}

#[test]
fn a_hot_block_promotes_the_method_around_it() {
    let program = "def seldom = (sum = 0; 300.times { sum += [it, 1].first }; sum)\np Array.new(400) { seldom }.uniq";
    let flags = ["--jit-threads=0", "--jit-promotion-threshold=50000", "--jit-dump=ir", "--jit-dump-method=seldom"];
    let ran = run_program(&flags, program);
    assert_eq!(ran.stdout, b"[44850]\n");
    assert_eq!(ran.stderr.matches("== IR of Object#seldom").count(), 2, "{}", ran.stderr);
}

#[test]
fn a_long_run_of_a_compiled_iterator_gets_code_for_its_block() {
    let program = "Array.new(400) { eval('2.times { }') }\nsum = 0\n100_000.times { sum += it }\np sum";
    let ran = run_program(&["--jit-threads=0", "--jit-stats=all"], program);
    assert_eq!(ran.stdout, b"4999950000\n");
    assert!(ran.stderr.contains("a long loop moved to code for its own block"), "{}", ran.stderr);
}

#[test]
fn a_change_invalidates_only_code_whose_lookup_it_changes() {
    let program = "class Base; def label = 1; end\nclass Sub < Base; def label = super + (is_a?(Loud) ? 100 : 0); end\n\
                   module Loud; def label = 10; end\nSUB = Sub.new\n\
                   def report = p([(1..400).sum { SUB.label }, Lazuli::JIT.stats[:invalidation_count] > 0])\n\
                   report\nClass.new.include(Loud)\nreport\nSub.include(Loud)\nreport";
    assert_eq!(output(&["--jit-threads=0"], program), "[400, false]\n[400, false]\n[44000, true]\n");
}

#[test]
fn an_assignment_from_a_short_array_is_compiled_again_only_once() {
    let program = "def last(list) = (a, b, c, d, e = list; [a, b, c, d, e].last)\n\
                   p (1..5000).count { last([it]).nil? }, Lazuli::JIT.stats[:side_exit_count] < 20";
    assert_eq!(output(&["--jit-threads=0"], program), "5000\ntrue\n");
}

#[test]
fn a_program_goes_on_at_the_limit_of_machine_code() {
    let program = "body = (1..60).map { \"sum += list[#{it} % 3] * n\" }.join(';')
        total = 400.times.sum do |index|
          eval(\"def kept#{index}(list, n) = (sum = 0; #{body.gsub('* n', '.to_s.size * n')}; sum)\")
          8.times.sum { send(:\"kept#{index}\", [1, 22, 333], it) }
        end
        stats = Lazuli::JIT.stats
        p total, stats[:code_gc_count] > 0, stats[:code_region_size] <= 1 << 20, stats[:compiled_iseq_count] >= 400";
    let flags = ["--jit-threads=0", "--jit-call-threshold=3", "--jit-opt-level=0", "--jit-mem-size=1"];
    assert_eq!(output(&flags, program), "1344000\ntrue\ntrue\ntrue\n");
}

#[test]
fn the_code_of_a_dropped_method_is_freed() {
    let program = "sizes = Array.new(4) do
          100.times { object = eval('Class.new { def twice(n) = n * 2 }').new; 6.times { object.twice(it) } }
          GC.start
          Lazuli::JIT.stats[:code_region_size]
        end
        p Lazuli::JIT.stats[:compiled_iseq_count] >= 400, sizes.last < sizes.first + 10_000";
    assert_eq!(output(&["--jit-threads=0", "--jit-call-threshold=3"], program), "true\ntrue\n");
}

#[test]
fn forced_exits_change_no_result_and_retire_no_code() {
    let program = "def add(a, b) = a + b\np((1..2000).inject { |a, b| add(a, b) })\n\
                   p Lazuli::JIT.stats[:side_exit_count] > 500, Lazuli::JIT.stats[:compiled_iseq_count] < 10";
    assert_eq!(output(&["--jit-threads=0", "--jit-exit-every=3"], program), "2001000\ntrue\ntrue\n");
}

#[test]
fn dumps_only_the_chosen_method() {
    let program = "class Box; def size = 1; def other = 2; end\n300.times { Box.new.size; Box.new.other }";
    let titles = |level| {
        let flags = ["--jit-eager", level, "--jit-dump=bytecode,ir,clif", "--jit-dump-method=Box#size"];
        let dump = run_program(&flags, program).stderr;
        dump.lines().filter_map(|line| line.strip_prefix("== ").map(String::from)).collect::<Vec<_>>()
    };
    assert_eq!(
        titles("--jit-opt-level=0"),
        ["bytecode", "IR", "CLIF"].map(|what| format!("{what} of Box#size at -e:1"))
    );
    assert_eq!(titles("--jit-opt-level=3")[..2], ["bytecode of Box#size at -e:1", "IR of block in <main> at -e:2"]);
}

#[test]
fn writes_a_map_for_perf() {
    let process = output(&["--jit-all", "--jit-perf"], "def named = 1\nnamed\nprint $$");
    let path = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let line = map.lines().find(|line| line.ends_with(" Object#named at -e:1")).expect(&map);
    assert!(line.split(' ').take(2).all(|number| usize::from_str_radix(number, 16).is_ok_and(|it| it > 0)), "{line}");
}

#[test]
fn a_forked_child_compiles_for_itself() {
    let program = "def early = 1\ndef late = 2\n9.times { early }\n\
                   Process.wait(fork { Lazuli::JIT.reset_stats; 9.times { late }; p Lazuli::JIT.stats[:compiled_iseq_count] > 0 })";
    assert_eq!(output(&["--jit-eager"], program), "true\n");
}

#[test]
fn refuses_bad_settings() {
    let cases = [
        ("--jit-opt-level=4", "from 0 to 3"),
        ("--jit-threads", "needs a number"),
        ("--jit-call-threshold=0", "from 1"),
        ("--jit-mem-size=big", "needs a number"),
        ("--jit-disable=inline,magic", "no pass 'magic'; choose from inline, escape"),
        ("--jit-dump=asm", "bytecode, ir and clif"),
        ("--jit-dump-method=", "needs a name"),
    ];
    for (flag, complaint) in cases {
        let ran = run(&mut vm(&[flag, "-e", "1"]), b"");
        assert!(ran.status.code() == Some(1) && ran.stderr.contains(complaint), "{flag}: {}", ran.stderr);
    }
}

#[test]
fn an_excluded_method_is_neither_compiled_nor_inlined() {
    let program = "class Shy; def twice(n) = [n].sum { it * 2 }; end\ndef bold(n) = Shy.new.twice(n)\n\
        p (1..900).sum { bold(it) }";
    let is_compiled = |name: &str, excluded: &str| {
        let (chosen, excluded) = (format!("--jit-dump-method={name}"), format!("--jit-exclude={excluded}"));
        let ran = run_program(&["--jit-threads=0", "--jit-dump=ir", &chosen, &excluded], program);
        assert_eq!(ran.stdout, b"810900\n");
        !ran.stderr.is_empty()
    };
    assert!(is_compiled("twice", "Other#twice") && is_compiled("bold", "twice"));
    assert!(!is_compiled("twice", "twice") && !is_compiled("twice", "other,Shy#twice"));
}

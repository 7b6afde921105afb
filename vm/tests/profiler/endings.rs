//! When and where a profile is written.

use std::path::Path;

use crate::{read_samples, run_in, scratch, weight};

const WORK: &str = "def work = for_cpu(0.05) {}\ndef other = for_cpu(0.05) {}\n";

fn has(path: &Path, name: &str) -> bool {
    weight(&read_samples(path), |it| it.has(name)) > 20.0
}

#[test]
fn it_is_written_however_the_program_ends() {
    let endings = [
        ("at_exit { work }", Some(0)),
        ("work; raise 'no'", Some(1)),
        ("work; exit 3", Some(3)),
        ("work; exit! 4", Some(4)),
        ("work; abort", Some(1)),
        ("work; Process.kill(:TERM, $$); sleep", None),
        ("work; exec 'true'", Some(0)),
        ("exec '/no/such/program' rescue work", Some(0)),
        ("work; def dive = dive; dive", Some(1)),
        ("Dir.mkdir('inner'); Dir.chdir('inner'); work", Some(0)),
    ];
    for (ending, status) in endings {
        let folder = scratch("endings");
        let ran = run_in(&folder, &["--profile=out.json"], &format!("{WORK}{ending}"));
        assert_eq!(ran.status.code(), status, "{ending}: {}", ran.stderr);
        assert!(has(&folder.join("out.json"), "Object#work"), "{ending}");
    }
}

#[test]
fn a_program_that_never_starts_has_an_empty_one() {
    let folder = scratch("empty");
    assert_eq!(run_in(&folder, &["--profile=out.json"], "def").status.code(), Some(1));
    assert!(!has(&folder.join("out.json"), "<main>"));
}

#[test]
fn a_forked_child_writes_its_own() {
    for fork in ["fork { other }", "Thread.new { fork or other }.value.then { it || exit! }", "fork || (other; exit!)"]
    {
        let folder = scratch("fork");
        let ran = run_in(&folder, &["--profile=out.json"], &format!("{WORK}work\nprint Process.wait(({fork}))"));
        let child = folder.join(format!("out.{}.json", String::from_utf8(ran.stdout).unwrap()));
        let found =
            [folder.join("out.json"), child].map(|path| ["Object#work", "Object#other"].map(|it| has(&path, it)));
        assert_eq!(found, [[true, false], [false, true]], "{fork}");
    }
}

#[test]
fn bad_flags_are_refused_before_the_program_runs() {
    let folder = scratch("refused");
    std::fs::create_dir(folder.join("folder.html")).unwrap();
    let cases = [
        ("--profile=missing/out.html", "cannot write the profile missing/out.html: No such file"),
        ("--profile=folder.html", "Is a directory"),
        ("--profile=main.rb", "ends in .html or .json"),
        ("--profile", "needs a file"),
        ("--profile-mode=heat", "choose from cpu, wall and allocations"),
        ("--profile-mode=wall", "needs --profile=FILE"),
    ];
    for (flag, complaint) in cases {
        let ran = run_in(&folder, &[flag], "print 'ran'");
        assert!(
            ran.status.code() == Some(1) && ran.stdout.is_empty() && ran.stderr.contains(complaint),
            "{flag}: {}",
            ran.stderr
        );
    }
}

#[test]
fn a_block_is_profiled_alone_and_inside_other_profiles() {
    let program = "neighbour = Thread.new { loop { other } }
        Thread.pass
        p Lazuli.profile('block.json') { work; 42 }
        neighbour.kill.join
        Lazuli.profile('raised.json', mode: :wall) { Thread.new { work }.join; raise 'on' } rescue p $!";
    let folder = scratch("block");
    let ran = run_in(&folder, &["--profile=whole.json", "--jit-stats"], &format!("{WORK}{program}"));
    assert_eq!(String::from_utf8_lossy(&ran.stdout), "42\n#<RuntimeError: on>\n", "{}", ran.stderr);
    let found = ["block", "raised", "whole"]
        .map(|name| ["Object#work", "Object#other"].map(|it| has(&folder.join(name).with_extension("json"), it)));
    assert_eq!(found, [[true, false], [true, false], [true, true]]);
}

#[test]
fn a_block_does_not_run_with_bad_arguments() {
    let program = "[['missing/a.html'], ['a.txt'], ['a.html', {mode: :heat}], ['a.html', {mode: 1}], ['a.html', {rate: 1}]].each do |path, options|
          Lazuli.profile(path, **options.to_h) { puts 'ran' }
        rescue => error
          puts error.class
        end";
    let folder = scratch("arguments");
    let ran = run_in(&folder, &[], program);
    assert_eq!(
        String::from_utf8_lossy(&ran.stdout),
        "Errno::ENOENT\nArgumentError\nArgumentError\nTypeError\nArgumentError\n"
    );
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

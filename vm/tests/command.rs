//! The `vm` command as a user meets it: flags, ways to give a program, bad input, and how it ends.

mod support;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use support::{MODES, Run, run, vm};

fn file(name: &str, text: &[u8]) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    path.to_string_lossy().into()
}

#[track_caller]
fn output(arguments: &[&str], input: &str) -> String {
    let ran = run(&mut vm(arguments), input.as_bytes());
    assert!(ran.status.success(), "{}: {}", ran.status, ran.stderr);
    String::from_utf8_lossy(&ran.stdout).into()
}

#[track_caller]
fn failure(arguments: &[&str]) -> Run {
    let ran = run(&mut vm(arguments), b"");
    assert_eq!(ran.status.code(), Some(1), "{}", ran.stderr);
    ran
}

#[test]
fn takes_the_program_from_a_file_a_flag_or_standard_input() {
    let script = file("arguments.rb", b"p ARGV, $0 == __FILE__");
    assert_eq!(output(&["run", &script, "-e", "b"], ""), "[\"-e\", \"b\"]\ntrue\n");
    assert_eq!(output(&[&script], ""), "[]\ntrue\n");
    assert_eq!(output(&["-e", "x = 2", "-ep x, ARGV", "--", "-a"], ""), "2\n[\"-a\"]\n");
    assert_eq!(output(&[], "puts $0"), "-\n");
    assert_eq!(output(&["run", "-", "a"], "p ARGV"), "[\"a\"]\n");
}

#[test]
fn shows_help_and_version() {
    assert!(output(&["--help"], "").starts_with("Usage: vm"));
    assert_eq!(output(&["--version"], ""), output(&["-e", "puts RUBY_DESCRIPTION"], ""));
    let version = env!("CARGO_PKG_VERSION");
    assert!(output(&["--version"], "").starts_with(&format!("lazuli {version} (ruby 4.0.")));
    let names = "puts RUBY_ENGINE, RUBY_ENGINE_VERSION == RUBY_VERSION, Lazuli::VERSION";
    assert_eq!(output(&["-e", names], ""), format!("ruby\ntrue\n{version}\n"));
}

#[test]
fn loads_libraries_first() {
    file("greeting.rb", b"GREETING = :hello");
    assert_eq!(output(&["-I", env!("CARGO_TARGET_TMPDIR"), "-rgreeting", "-e", "p GREETING"], ""), ":hello\n");
}

#[test]
fn sets_verbosity() {
    for (flag, verbose) in [("-W0", "nil\n"), ("-W1", "false\n"), ("-W", "true\n"), ("-w", "true\n")] {
        assert_eq!(output(&[flag, "-e", "p $VERBOSE"], ""), verbose);
    }
}

#[test]
fn loops_over_input() {
    assert_eq!(output(&["-pe", "$_ = $_.upcase"], "a\nb\n"), "A\nB\n");
    assert_eq!(output(&["-lanF,", "-e", "BEGIN { $n = 0 }; $n += $F[1].to_i; END { p $n }"], "a,1\nb,2\n"), "3\n");
}

#[test]
fn edits_files_in_place() {
    let notes = file("notes.txt", b"a\nb\n");
    assert_eq!(output(&["-i.old", "-pe", "$_ = $-i + $_", &notes], ""), "");
    assert_eq!(std::fs::read_to_string(&notes).unwrap(), ".olda\n.oldb\n");
    assert_eq!(std::fs::read_to_string(notes + ".old").unwrap(), "a\nb\n");
}

#[test]
fn names_the_flag_that_has_a_third_encoding() {
    assert!(failure(&["-Ea:b:c", "-e", "1"]).stderr.contains("extra argument for -E: c"));
    assert!(failure(&["--encoding=a:b:c", "-e", "1"]).stderr.contains("extra argument for --encoding: c"));
}

#[test]
fn takes_rubys_other_flags() {
    let (folder, mail) =
        (env!("CARGO_TARGET_TMPDIR"), file("mail.txt", b"Dear you,\n#!ruby -l\nprint 1\n__END__\nBye"));
    for (arguments, expected) in [
        (&["-c", "-e", "abort"][..], "Syntax OK\n"),
        (&["-C", folder, "-e", "p File.exist?('mail.txt')"], "true\n"),
        (&["-x", &mail], "1\n"),
        (&["-Eascii:utf-8", "-e", "puts Encoding.default_external, Encoding.default_internal"], "US-ASCII\nUTF-8\n"),
        (&["--enable=frozen-string-literal", "--disable", "gems", "-e", "p ''.frozen?"], "true\n"),
        (&["-W:deprecated", "-e", "p Warning[:deprecated]"], "true\n"),
        (&["-s", "-e", "p $name", "--", "-name=x"], "\"x\"\n"),
    ] {
        assert_eq!(output(arguments, ""), expected, "{arguments:?}");
    }
}

#[test]
fn reads_rubyopt_and_rubylib() {
    file("setting.rb", b"SETTING = 1");
    for (flag, expected) in [("-W1", &b"[false, \"constant\"]\n"[..]), ("--disable=rubyopt", b"[false, nil]\n")] {
        let mut command = vm(&[flag, "-e", "p [$VERBOSE, defined?(SETTING)]"]);
        command.env("RUBYOPT", "-w -rsetting").env("RUBYLIB", env!("CARGO_TARGET_TMPDIR"));
        assert_eq!(run(&mut command, b"").stdout, expected);
    }
}

#[test]
fn the_repl_also_reads_a_pipe() {
    assert_eq!(output(&["repl"], "a = [1,\n2]\nraise 'no'\n_.sum + a.size\n"), "=> [1, 2]\n=> 5\n");
}

#[test]
fn complains_in_one_line() {
    for (arguments, part) in [
        (&["no_such_file.rb"][..], "No such file or directory -- no_such_file.rb"),
        (&["."], "Is a directory -- ."),
        (&["--wrong"], "invalid option --wrong"),
        (&["-Z"], "invalid option -Z"),
        (&["-e"], "missing argument for -e"),
        (&["--gc-stress=many"], "--gc-stress needs a positive number"),
    ] {
        let stderr = failure(arguments).stderr;
        assert!(stderr.contains(part) && stderr.lines().count() == 1, "{stderr}");
    }
}

#[test]
fn marks_a_syntax_error_and_runs_nothing() {
    let ran = failure(&[&file("broken.rb", b"puts 1\nx = )\n")]);
    assert!(ran.stdout.is_empty());
    assert!(ran.stderr.contains("broken.rb:2: syntax error") && ran.stderr.contains("> 2 | x = )"), "{}", ran.stderr);
}

#[test]
fn reports_an_uncaught_exception_after_flushing() {
    let ran = failure(&["-e", "def go = raise(IOError, 'no')\nat_exit { print 2 }\nprint 1\ngo"]);
    assert_eq!(ran.stdout, b"12");
    assert_eq!(ran.stderr, "-e:1:in 'Object#go': no (IOError)\n\tfrom -e:4:in '<main>'\n");
}

#[test]
fn exits_with_the_status_asked_for() {
    for (code, status) in [("exit 7", 7), ("exit false", 1), ("abort", 1), ("at_exit { exit 3 }", 3), ("exit! 4", 4)] {
        assert_eq!(run(&mut vm(&["-e", code]), b"").status.code(), Some(status), "{code}");
    }
}

#[test]
fn endless_recursion_is_an_exception_in_every_mode() {
    let caught = "def f(n) = f(n + 1) + 1\ng = proc { begin; f(0); rescue SystemStackError; :caught; end }\n\
                  p [g.call, Fiber.new(&g).resume, Thread.new(&g).value]";
    for mode in MODES {
        assert_eq!(output(&[mode, &["-e", caught]].concat(), ""), "[:caught, :caught, :caught]\n");
        let stderr = failure(&[mode, &["-e", "def f() = f + 1; f"]].concat()).stderr;
        assert!(stderr.contains("stack level too deep (SystemStackError)") && stderr.lines().count() < 40);
    }
}

#[test]
fn reads_source_as_editors_save_it() {
    for (name, text, expected) in [
        ("bom.rb", &b"\xEF\xBB\xBFp __ENCODING__"[..], "#<Encoding:UTF-8>\n"),
        ("crlf.rb", b"p <<A\r\nx\r\nA\r\np __LINE__\r\n", "\"x\\n\"\n4\n"),
        ("shebang.rb", b"#!/usr/bin/ruby -w\np $VERBOSE", "true\n"),
        ("own_shebang.rb", b"#!/usr/bin/env vm\np 1", "1\n"),
        (
            "latin.rb",
            b"#!/usr/bin/ruby\n# coding: iso-8859-1\np '\xE9'.size, __ENCODING__",
            "1\n#<Encoding:ISO-8859-1>\n",
        ),
        ("data.rb", b"p DATA.read\n__END__\nrest\n", "\"rest\\n\"\n"),
        ("empty.rb", b"", ""),
    ] {
        assert_eq!(output(&[&file(name, text)], ""), expected, "{name}");
    }
    assert!(failure(&[&file("unknown.rb", b"# coding: nothing\n")]).stderr.contains("unknown or invalid encoding"));
    assert!(failure(&[&file("bytes.rb", b"p '\xFF'")]).stderr.contains("invalid multibyte char"));
}

#[test]
fn ends_quietly_when_its_reader_leaves() {
    let mut child = vm(&["-e", "loop { puts 1 }"]).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.signal(), &ended.stderr[..]), (Some(13), &b""[..]));
}

#[test]
fn an_interrupt_is_an_exception() {
    for busy in ["loop {}", "sleep", "Thread.new { loop {} }.join"] {
        let code = format!(
            "trap :INT, :DEFAULT\nspawn \"sleep 0.1; kill -INT #{{$$}}\"\nbegin; {busy}; ensure; print :left; end"
        );
        let ran = run(&mut vm(&["-e", &code]), b"");
        assert_eq!((ran.status.signal(), &ran.stdout[..]), (Some(2), &b"left"[..]), "{busy}: {}", ran.stderr);
    }
}

/// The counters after some rounds of a loop over bytes. Fails unless they are one flat JSON object on the last line.
fn counters_of_byte_loop(rounds: u32) -> BTreeMap<String, u64> {
    let program = "def flip(text)\n  i = 0\n  while i < text.bytesize\n    text.setbyte(i, text.getbyte(i) ^ 1)\n    \
                   i += 1\n  end\nend\ntext = 'ab' * 500\nInteger(ARGV[0]).times { flip(text) }\nprint text[0, 2]";
    let ran = run(&mut vm(&["--jit-eager", "--jit-stats=json", "-e", program, &rounds.to_string()]), b"");
    assert_eq!(ran.stdout, b"ab", "{}", ran.stderr);
    let member = |text: &str| {
        let (name, count) = text.split_once(':')?;
        Some((name.trim().strip_prefix('"')?.strip_suffix('"')?.to_string(), count.trim().parse().ok()?))
    };
    let object = ran.stderr.lines().last().and_then(|line| line.strip_prefix('{')?.strip_suffix('}'));
    object.and_then(|members| members.split(',').map(member).collect()).expect(&ran.stderr)
}

#[test]
fn prints_every_counter_as_json() {
    let counters = counters_of_byte_loop(100);
    let names = "num_send num_send_polymorphic num_send_dynamic num_send_cfunc num_send_cfunc_inline num_send_iseq \
                 num_send_iseq_inline lazy_frame_count num_lazy_frame_check num_lazy_frame_push side_exit_count \
                 invalidation_count compiled_iseq_count osr_entry_count compile_time_ns code_region_size";
    for name in names.split(' ') {
        assert!(counters.contains_key(name), "{name} is missing from {counters:?}");
    }
    for name in ["compiled_iseq_count", "osr_entry_count", "compile_time_ns", "code_region_size"] {
        assert!(counters[name] > 0, "{name} is zero");
    }
}

#[test]
fn runs_byte_methods_specialized_and_without_frames() {
    let (short, long) = (counters_of_byte_loop(200), counters_of_byte_loop(2000));
    assert!(long["num_send_cfunc"] > 3_900_000, "{long:?}");
    assert!(long["num_send_cfunc_inline"] * 1000 >= long["num_send_cfunc"] * 994, "{long:?}");
    assert_eq!(short["num_lazy_frame_check"], long["num_lazy_frame_check"]);
}

#[test]
fn warns_of_a_block_that_is_ignored() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command");
    let ran = run(vm(&["unused_blocks.rb"]).current_dir(folder), b"");
    assert_eq!(String::from_utf8_lossy(&ran.stdout), include_str!("command/unused_blocks.out"), "{}", ran.stderr);
}

//! Runs the hosts in Rust. The tests of `vm/capi` build and run the one in C.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

fn output_of(program: &str) -> String {
    let run = Command::new(program).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn hello_greets() {
    assert_eq!(output_of(env!("CARGO_BIN_EXE_hello")), "Hello, WORLD!\n");
}

#[test]
fn the_rules_service_outlives_its_scripts() {
    let expected = "\
order 0 for bakery: 2400 cents, with tax
order 1 for books: 1700 cents, three for two
order 2 for spinner: refused: too slow
order 3 for hoarder: refused: too large
order 4 for snoop: failed: the host does not grant Files
order 5 for bakery: 300 cents, with tax
order 6 for books: 250 cents, three for two
order 7 for spinner: 1 cents, no note
order 8 for hoarder: refused: too large
order 9 for snoop: failed: the host does not grant Files
";
    assert_eq!(output_of(env!("CARGO_BIN_EXE_rules_service")), expected);
}

#[test]
fn the_async_service_serves_a_thousand_tenants_on_two_threads() {
    let expected = "\
1000 of 1000 tenants gave the right price
999 of 999 did so again beside an endless loop
the endless loop was still running, and was cancelled
its tenant then gave a price of 300
a hoarder was refused: memory limit exceeded
";
    assert_eq!(output_of(env!("CARGO_BIN_EXE_async_service")), expected);
}

#[test]
fn the_game_reloads_its_script() {
    let (path, original) = (concat!(env!("CARGO_TARGET_TMPDIR"), "/game.rb"), include_str!("../game.rb"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_game_loop"));
    let mut game = command.arg(path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut screen = BufReader::new(game.stdout.take().unwrap()).lines();
    let frames: [(&str, &[&str]); 3] = [
        (original, &["| o          |"]),
        (&original.replace("+= 1", "+= 4"), &["|     o      |"]),
        ("def update(", &["not loaded: SyntaxError", "Go!", "|         o  |"]),
    ];
    for (source, expected) in frames {
        std::fs::write(path, source).unwrap();
        game.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        assert_eq!(screen.by_ref().take(expected.len()).map(Result::unwrap).collect::<Vec<_>>(), expected);
    }
    assert!(game.wait().unwrap().success());
}

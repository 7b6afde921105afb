//! The REPL and the hints after an error, in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

const PATIENCE_MS: i32 = 60_000;
/// The editor sends this when it starts to read keys.
const READY: &str = "\x1b[?2004h";
const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";

struct Terminal {
    child: Child,
    keys: File,
    unread: String,
}

fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name)
}

impl Terminal {
    fn start(arguments: &[&str], environment: &[(&str, &str)]) -> Terminal {
        let (mut own, mut theirs) = (0, 0);
        let size = libc::winsize { ws_row: 40, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the call writes two descriptors, which nothing else owns.
        let [keys, screen] = unsafe {
            assert_eq!(libc::openpty(&mut own, &mut theirs, null_mut(), null(), &size), 0);
            [own, theirs].map(|fd| (libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC), File::from_raw_fd(fd)).1)
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
        command.args(arguments).env_remove("RUBYOPT").env("TERM", "xterm").env("NO_COLOR", "1");
        command.env("LAZULI_HISTORY", "").envs(environment.iter().copied());
        command.stdin(screen.try_clone().unwrap()).stdout(screen.try_clone().unwrap()).stderr(screen);
        // SAFETY: these calls are safe after a `fork`. They make Ctrl-C on this terminal reach the child alone.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            })
        };
        Terminal { child: command.spawn().unwrap(), keys, unread: String::new() }
    }

    fn repl(arguments: &[&str], environment: &[(&str, &str)]) -> Terminal {
        let mut terminal = Terminal::start(arguments, environment);
        terminal.expect(READY);
        terminal
    }

    /// Waits for `text`, and gives all that was shown up to its end.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        while !self.unread.contains(text) {
            let mut wanted = libc::pollfd { fd: self.keys.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            let mut bytes = [0; 4096];
            // SAFETY: there is one entry.
            let is_ready = unsafe { libc::poll(&mut wanted, 1, PATIENCE_MS) } == 1;
            let count = if is_ready { self.keys.read(&mut bytes).unwrap_or(0) } else { 0 };
            assert!(count > 0, "{text:?} never came, after {:?}", self.unread);
            self.unread += &String::from_utf8_lossy(&bytes[..count]).replace('\r', "");
        }
        self.unread.drain(..self.unread.find(text).unwrap() + text.len()).collect()
    }

    fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    /// Types `keys`, and expects `answer` and then the next prompt.
    #[track_caller]
    fn ask(&mut self, keys: &str, answer: &str) {
        self.press(keys);
        self.expect(answer);
        self.expect(READY);
    }

    fn status(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn keeps_locals_and_the_last_result_until_the_input_ends() {
    for arguments in [&[][..], &["repl"]] {
        let mut repl = Terminal::repl(arguments, &[]);
        repl.ask("x = 6\r", "=> 6\n");
        repl.ask("print 'no newline'; x * 7\r", "no newline=> 42\n");
        repl.ask("_ + 1\r", "=> 43\n");
        repl.ask("BasicObject.new\r", "=> #<BasicObject");
        repl.press("\x04");
        assert_eq!(repl.status(), Some(0));
    }
}

#[test]
fn waits_for_the_rest_of_a_definition_and_survives_errors() {
    let mut repl = Terminal::repl(&[], &[]);
    repl.ask("def double(x)\r  x *\r2\rend\r", "=> :double\n");
    repl.ask("1 + )\r", "syntax errors found");
    repl.ask("duoble(2)\r", "Did you mean double?");
    repl.ask("double(nil)\r", "  2 |   x *\n    |     ^\n");
    repl.press("at_exit { print double(21) }; exit 3\r");
    repl.expect("42");
    assert_eq!(repl.status(), Some(3));
}

#[test]
fn edits_the_line_and_recalls_it_in_a_later_session() {
    let history = scratch("history");
    _ = std::fs::remove_file(&history);
    let environment = [("LAZULI_HISTORY", history.to_str().unwrap())];
    let mut repl = Terminal::repl(&[], &environment);
    repl.ask(&format!("[1,\r3]{LEFT}{LEFT}2\x05\r"), "=> [1, 23]\n");
    drop(repl);
    Terminal::repl(&[], &environment).ask(&format!("{UP}.sum\r"), "=> 24\n");
}

#[test]
fn completes_locals_methods_and_constants() {
    let mut repl = Terminal::repl(&[], &[]);
    repl.ask("greeting = 'hi'\r", "=> \"hi\"\n");
    repl.ask("greet\t.bytesi\t\r", "=> 2\n");
    repl.ask("Floa\t::MAX_10\t\r", "=> 308\n");
    repl.press("1.to_\t\t");
    repl.expect("to_enum");
}

#[test]
fn colours_input_and_results() {
    let mut repl = Terminal::repl(&[], &[("NO_COLOR", "")]);
    repl.press("nil || 12\r");
    repl.expect("\x1b[32mnil\x1b[0m || \x1b[34m12\x1b[0m");
    repl.expect("=> \x1b[34m12\x1b[0m\n");
}

#[test]
fn ctrl_c_stops_only_the_evaluation_or_the_line() {
    let mut repl = Terminal::repl(&[], &[]);
    for busy in ["loop { n += 1 }", "sleep"] {
        repl.press(&format!("n = 0; puts 'go' * 2; {busy}\r"));
        repl.expect("gogo");
        repl.ask("\x03", "Interrupt");
    }
    repl.ask("def unfinished\r\x03", "\n");
    repl.ask("n + 5\r", "=> 5\n");
}

#[test]
fn compiles_hot_code_and_sees_it_redefined() {
    let mut repl = Terminal::repl(&["repl", "--jit-eager", "--jit-stats=json"], &[]);
    repl.ask("def step = 1; def run = (1..1000).sum { step }; 9.times { run }; run\r", "=> 1000\n");
    repl.ask("def step = 2; run\r", "=> 2000\n");
    repl.press("\x04");
    let counters = repl.expect("code_region_size");
    assert!(!counters.contains("\"compiled_iseq_count\":0") && !counters.contains("\"invalidation_count\":0"));
}

#[test]
fn binding_irb_opens_in_a_running_method() {
    let mut repl = Terminal::repl(&["-e", "def f(a) = (binding.irb; a); puts \"got #{f(1)}\""], &[]);
    repl.ask("a += 1\r", "=> 2\n");
    repl.press("\x04");
    repl.expect("got 2");
}

#[test]
fn an_uncaught_error_marks_its_place_and_suggests_a_name() {
    for (code, hint) in [
        ("p 'é'.upcse", "  1 | p 'é'.upcse\n    |       ^^^^^\nDid you mean upcase?\n"),
        ("a = [[1]]\np a[0][1][2] + 1", "  2 | p a[0][1][2] + 1\n    |          ^^^\n"),
        ("def f(total) = totl\nf 1", "^^^^\nDid you mean total?\n"),
        ("module A; Limit = 1; Limt; end", "^^^^\nDid you mean Limit?\n"),
        ("{ name: 1 }.fetch(:nmae)", "^^^^^\nDid you mean name?\n"),
    ] {
        let script = scratch("mistake.rb");
        std::fs::write(&script, code).unwrap();
        let mut terminal = Terminal::start(&[script.to_str().unwrap()], &[]);
        terminal.expect(hint);
        assert_eq!(terminal.status(), Some(1));
    }
}

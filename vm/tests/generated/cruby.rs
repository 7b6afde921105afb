//! Runs programs on CRuby 4.0, where that is installed.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::mode::Output;

pub struct Cruby {
    server: Child,
    answers: BufReader<ChildStdout>,
}

/// Without the frames of backtraces.
pub fn comparable(output: Output) -> Output {
    Ok(output?.split(|&byte| byte == b'\t').step_by(2).flatten().copied().collect())
}

impl Cruby {
    /// The one that `LAZULI_RUBY` names, or else `ruby`. Another version has other messages, and is not used.
    pub fn start() -> Option<Cruby> {
        let ruby = |code: &str| {
            let mut command = Command::new(std::env::var_os("LAZULI_RUBY").unwrap_or("ruby".into()));
            command.args(["--disable=all", "-EUTF-8", "-e", code]).env("LC_ALL", "C.UTF-8");
            command
        };
        // Lazuli has CRuby's `RUBY_ENGINE`, and may be installed as `ruby`.
        let check = "exit RUBY_DESCRIPTION.start_with?('ruby 4.0.') && !defined?(Lazuli)";
        ruby(check).status().ok()?.success().then_some(())?;
        let mut server = ruby(include_str!("cruby.rb")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        Some(Cruby { answers: BufReader::new(server.stdout.take()?), server })
    }

    /// None if CRuby's compiler has a fault on this program.
    pub fn run(&mut self, source: &str) -> Option<Output> {
        let (input, mut size) = (self.server.stdin.as_mut().expect("it is piped"), String::new());
        input.write_all(format!("{}\n{source}", source.len()).as_bytes()).expect("CRuby listens");
        self.answers.read_line(&mut size).expect("CRuby answers");
        if size.trim() == "-" {
            return None;
        }
        let mut output = vec![0; size.trim().parse().expect("an answer starts with its size")];
        self.answers.read_exact(&mut output).expect("the answer is whole");
        Some(if output.is_empty() { Err("it failed on CRuby".into()) } else { comparable(Ok(output)) })
    }
}

impl Drop for Cruby {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.server.wait();
    }
}

//! Running the `vm` command from tests.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Every way of running a program. All must give the same result.
pub const MODES: [&[&str]; 6] = [
    &["--no-jit"],
    &[],
    &["--jit-eager"],
    &["--jit-all"],
    &["--jit-eager", "--gc-stress=1000", "--gc-verify"],
    &["--jit-threads=0", "--jit-call-threshold=20", "--jit-promotion-threshold=10", "--jit-exit-every=101"],
];

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Run {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn vm(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
    command.args(arguments).env_remove("RUBYOPT").env_remove("RUBYLIB");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Tests that run as a background job or under `nohup` ignore these, and a child would inherit that.
    // SAFETY: `signal` is safe after a `fork`.
    unsafe {
        command.pre_exec(|| {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        })
    };
    command
}

fn drain(mut pipe: impl Read + Send + 'static) -> std::thread::JoinHandle<Vec<u8>> {
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).expect("the pipe is readable");
        bytes
    })
}

/// Kills the command if it takes too long.
pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let (mut child, start) = (command.spawn().expect("vm starts"), Instant::now());
    let (stdout, stderr) = (drain(child.stdout.take().unwrap()), drain(child.stderr.take().unwrap()));
    _ = child.stdin.take().unwrap().write_all(input);
    let status = loop {
        match child.try_wait().expect("vm can be waited for") {
            Some(status) => break status,
            None if start.elapsed() > PATIENCE => child.kill().expect("vm can be killed"),
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    Run { status, stdout: stdout.join().unwrap(), stderr: String::from_utf8_lossy(&stderr.join().unwrap()).into() }
}

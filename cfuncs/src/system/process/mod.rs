//! Starting processes and waiting for them. Options and redirections are worked out in Ruby.

pub mod identity;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use lazuli_interp::model::global::read_only;
use lazuli_interp::{Array, Block, Cx, Result, Value, methods, raise};

use super::calls::Int;
use super::errno;
use super::host::{self, Grant};
use super::io::stream;
use crate::concurrency;

#[rustfmt::skip]
const CONSTANTS: &[(&str, i32)] = &[
    ("WNOHANG", libc::WNOHANG), ("WUNTRACED", libc::WUNTRACED),
    ("PRIO_PROCESS", libc::PRIO_PROCESS as _), ("PRIO_PGRP", libc::PRIO_PGRP as _), ("PRIO_USER", libc::PRIO_USER as _),
    ("RLIMIT_AS", libc::RLIMIT_AS as _), ("RLIMIT_CORE", libc::RLIMIT_CORE as _), ("RLIMIT_CPU", libc::RLIMIT_CPU as _),
    ("RLIMIT_DATA", libc::RLIMIT_DATA as _), ("RLIMIT_FSIZE", libc::RLIMIT_FSIZE as _),
    ("RLIMIT_MEMLOCK", libc::RLIMIT_MEMLOCK as _), ("RLIMIT_NOFILE", libc::RLIMIT_NOFILE as _),
    ("RLIMIT_NPROC", libc::RLIMIT_NPROC as _), ("RLIMIT_RSS", libc::RLIMIT_RSS as _),
    ("RLIMIT_STACK", libc::RLIMIT_STACK as _),
    #[cfg(target_os = "linux")] ("RLIMIT_MSGQUEUE", libc::RLIMIT_MSGQUEUE as _),
    #[cfg(target_os = "linux")] ("RLIMIT_NICE", libc::RLIMIT_NICE as _),
    #[cfg(target_os = "linux")] ("RLIMIT_RTPRIO", libc::RLIMIT_RTPRIO as _),
    #[cfg(target_os = "linux")] ("RLIMIT_RTTIME", libc::RLIMIT_RTTIME as _),
    #[cfg(target_os = "linux")] ("RLIMIT_SIGPENDING", libc::RLIMIT_SIGPENDING as _),
];

fn texts(cx: &mut Cx, list: Value) -> Result<Vec<std::ffi::OsString>> {
    cx.to_ary(list)?.iter().map(|item| Ok(OsStr::from_bytes(cx.to_str(item)?.bytes()).into())).collect()
}

/// Runs in the child, between `fork` and `exec`, so it must not allocate.
fn prepare_child(redirections: &[i64], mask: i64) -> std::io::Result<()> {
    // SAFETY: these calls take only numbers, and are safe after a `fork`.
    unsafe {
        for &[target, source] in redirections.as_chunks().0 {
            let (target, source) = (target as i32, source as i32);
            if source < 0 {
                libc::close(target);
            } else if libc::dup2(source, target) < 0 {
                return Err(std::io::Error::last_os_error());
            } else if target <= 2 {
                // Few programs expect a standard stream that does not block.
                libc::fcntl(target, libc::F_SETFL, libc::fcntl(target, libc::F_GETFL) & !libc::O_NONBLOCK);
            }
        }
        if mask >= 0 {
            libc::umask(mask as _);
        }
    }
    Ok(())
}

/// `plan` holds the program, its arguments from the zeroth, the environment's names and values in turn, pairs of a
/// descriptor and its source, and then the folder, process group and umask, or nil for each.
fn command(cx: &mut Cx, plan: Array) -> Result<Command> {
    let (words, environment) = (texts(cx, plan.at(1))?, texts(cx, plan.at(2))?);
    let mut command = Command::new(OsStr::from_bytes(cx.to_str(plan.at(0))?.bytes()));
    words.split_first().map(|(name, arguments)| command.arg0(name).args(arguments));
    command.env_clear().envs(environment.as_chunks().0.iter().map(|[name, value]| (name, value)));
    plan.at(4).as_str().map(|folder| command.current_dir(OsStr::from_bytes(folder.bytes())));
    plan.at(5).as_fixnum().map(|group| command.process_group(group as i32));
    let redirections: Vec<_> = cx.to_ary(plan.at(3))?.iter().filter_map(Value::as_fixnum).collect();
    let mask = plan.at(6).as_fixnum().unwrap_or(-1);
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(move || prepare_child(&redirections, mask)) };
    Ok(command)
}

#[methods("Process")]
impl Processes {
    #[method(singleton, primitive)]
    fn start(cx: &mut Cx, _: Value, plan: Array, replaces_this_one: bool) -> Result<u32> {
        host::require(cx, if replaces_this_one { Grant::WholeProcess } else { Grant::Processes })?;
        let mut command = command(cx, plan)?;
        stream::flush_all(cx);
        let started = if replaces_this_one { Err(command.exec()) } else { command.spawn().map(|child| child.id()) };
        started.map_err(|failure| errno::io_error(cx, &failure, &format!(" - {}", command.get_program().display())))
    }

    #[method("_fork", singleton)]
    fn split(cx: &mut Cx, _: Value) -> Result<i64> {
        stream::flush_all(cx);
        // SAFETY: the helper threads are quieted by their own handlers, and the child forgets the timer's.
        let pid = host::call(cx, Grant::WholeProcess, || " - fork(2)".into(), || unsafe { libc::fork() }.into())?;
        if pid == 0 {
            concurrency::after_fork(cx);
        }
        Ok(pid)
    }

    /// Runs the block as if it were the whole program.
    #[method(singleton, primitive)]
    fn run_and_exit(cx: &mut Cx, _: Value, block: Block) -> Result<()> {
        host::require(cx, Grant::WholeProcess)?;
        let outcome = cx.yield_to(block, &[]);
        super::finish(cx, outcome).exit()
    }

    /// Gives the pid and the raw status, or nil if `flags` say not to wait.
    #[method(singleton, primitive)]
    fn wait_for(cx: &mut Cx, _: Value, pid: Int, flags: Int) -> Result<Option<(i64, i32)>> {
        let (mut status, mut delay) = (0, Duration::from_millis(1));
        loop {
            let asks_only = if concurrency::has_other_threads(cx) { libc::WNOHANG } else { 0 };
            // SAFETY: the call writes one number.
            let wait = || unsafe { libc::waitpid(pid.0, &mut status, flags.0 | asks_only) }.into();
            match host::call(cx, Grant::Processes, String::new, wait)? {
                0 if flags.0 & libc::WNOHANG != 0 => return Ok(None),
                0 => concurrency::pause(cx, delay)?,
                pid => return Ok(Some((pid, status))),
            }
            delay = (delay * 2).min(Duration::from_millis(10));
        }
    }

    #[method(module_function)]
    fn pid(_: &Cx, _: Value) -> u32 {
        std::process::id()
    }

    /// The seconds in user and in system mode, of this process and then of its children.
    #[method(singleton, primitive)]
    fn usage(cx: &mut Cx, _: Value) -> Result<Vec<f64>> {
        let mut seconds = Vec::new();
        for who in [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN] {
            // SAFETY: all zeros is a valid `rusage`.
            let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
            // SAFETY: the call writes one `rusage`.
            host::call(cx, Grant::Clock, String::new, || unsafe { libc::getrusage(who, &mut usage) }.into())?;
            seconds.extend([usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6));
        }
        Ok(seconds)
    }

    #[method(module_function)]
    fn groups(cx: &mut Cx, _: Value) -> Result<Vec<u32>> {
        let mut groups = vec![0; 1 << 16];
        // SAFETY: the buffer is as long as is claimed.
        let list = || unsafe { libc::getgroups(1 << 16, groups.as_mut_ptr()) }.into();
        let count = host::call(cx, Grant::Processes, String::new, list)?;
        Ok(groups[..count as usize].to_vec())
    }

    #[method(module_function)]
    fn getpriority(cx: &mut Cx, _: Value, kind: Int, id: Int) -> Result<i32> {
        host::require(cx, Grant::Processes)?;
        // SAFETY: the call takes only numbers.
        Ok(unsafe { libc::getpriority(kind.0 as _, id.0 as _) })
    }

    /// Gives the soft and the hard limit, after setting them if they are given.
    #[method(singleton, primitive)]
    fn limits(cx: &mut Cx, _: Value, resource: Int, new: &[Value]) -> Result<(u64, u64)> {
        use num_traits::ToPrimitive;
        let number = |it: &Value| it.as_fixnum().map(|it| it as u64).or_else(|| it.as_bignum()?.to_u64());
        let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if let [soft, hard] = new {
            let Some((rlim_cur, rlim_max)) = number(soft).zip(number(hard)) else {
                raise!(cx, RangeError, "limit out of range")
            };
            // SAFETY: the call reads one `rlimit`.
            let set = || unsafe { libc::setrlimit(resource.0 as _, &libc::rlimit { rlim_cur, rlim_max }) }.into();
            host::call(cx, Grant::Processes, || " - setrlimit".into(), set)?;
        }
        // SAFETY: the call writes one `rlimit`.
        let get = || unsafe { libc::getrlimit(resource.0 as _, &mut limits) }.into();
        host::call(cx, Grant::Processes, || " - getrlimit".into(), get)?;
        Ok((limits.rlim_cur, limits.rlim_max))
    }
}

pub fn define(cx: &Cx) {
    cx.define_builtins(Processes::METHODS);
    cx.define_builtins(identity::Identity::METHODS);
    super::define_numbers(cx, "Process", CONSTANTS);
    for name in ["RLIM_INFINITY", "RLIM_SAVED_MAX", "RLIM_SAVED_CUR"] {
        cx.name_builtin(&format!("Process::{name}"), cx.big_integer(libc::RLIM_INFINITY.into()));
    }
    cx.define_global("$?", Value::NIL, Some(|cx| cx.call_original(cx.main, "last_child_status", &[])), Some(read_only));
}

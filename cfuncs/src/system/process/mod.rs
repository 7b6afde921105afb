//! Forking, waiting for children, and this process's resources.

pub mod identity;
mod spawn;

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use lazuli_interp::model::global::read_only;
use lazuli_interp::{Block, Cx, Result, Value, methods, raise};
use num_traits::ToPrimitive;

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
    ("RLIMIT_MSGQUEUE", libc::RLIMIT_MSGQUEUE as _),
    ("RLIMIT_NICE", libc::RLIMIT_NICE as _),
    ("RLIMIT_RTPRIO", libc::RLIMIT_RTPRIO as _),
    ("RLIMIT_RTTIME", libc::RLIMIT_RTTIME as _),
    ("RLIMIT_SIGPENDING", libc::RLIMIT_SIGPENDING as _),
];

fn rlimit(cx: &mut Cx, soft: Value, hard: Value) -> Result<libc::rlimit> {
    let number = |it: Value| it.as_fixnum().map(|it| it as u64).or_else(|| it.as_bignum()?.to_u64());
    let Some((rlim_cur, rlim_max)) = number(soft).zip(number(hard)) else {
        raise!(cx, RangeError, "limit out of range")
    };
    Ok(libc::rlimit { rlim_cur, rlim_max })
}

/// Lets other threads run until `waitpid` with these arguments has something to report. It reaps nothing.
fn await_child(cx: &mut Cx, pid: i32, flags: i32) -> Result<()> {
    let (kind, id) = match pid {
        -1 => (libc::P_ALL, 0),
        // SAFETY: the call takes nothing.
        0 => (libc::P_PGID, unsafe { libc::getpgrp() }.unsigned_abs()),
        ..-1 => (libc::P_PGID, pid.unsigned_abs()),
        1.. => (libc::P_PID, pid.unsigned_abs()),
    };
    let wait = move || {
        let mut report = std::mem::MaybeUninit::uninit();
        // SAFETY: the call writes one `siginfo_t`.
        (unsafe { libc::waitid(kind, id, report.as_mut_ptr(), flags | libc::WEXITED | libc::WNOWAIT) } == 0)
            .then_some(())
    };
    match concurrency::offload_call(cx, wait)? {
        Ok(()) | Err(libc::ECHILD) => Ok(()),
        Err(code) => Err(errno::error(cx, code, "")),
    }
}

/// Loggers ask for it on every line, so it is kept until the next `fork`, whoever makes that.
pub fn process_id() -> u32 {
    static KNOWN: AtomicU32 = AtomicU32::new(0);
    static WATCHING: Once = Once::new();
    extern "C" fn forget() {
        KNOWN.store(0, Ordering::Relaxed);
    }
    if KNOWN.load(Ordering::Relaxed) == 0 {
        // SAFETY: the handler only stores to an atomic.
        WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forget)) });
        KNOWN.store(std::process::id(), Ordering::Relaxed);
    }
    KNOWN.load(Ordering::Relaxed)
}

#[methods("Process")]
impl Processes {
    #[method("_fork", singleton)]
    fn split(cx: &mut Cx, _: Value) -> Result<i64> {
        host::require(cx, Grant::WholeProcess)?;
        stream::flush_standard_outputs(cx)?;
        // SAFETY: the helper threads are quieted by their own handlers, and the child forgets the timer's.
        let pid = host::call(cx, Grant::WholeProcess, || " - fork(2)".into(), || unsafe { libc::fork() }.into())?;
        if pid == 0 {
            concurrency::after_fork(cx);
            crate::numeric::forget_random_seed(cx);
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
        let mut status = 0;
        loop {
            // SAFETY: the call writes one number.
            let ask = || unsafe { libc::waitpid(pid.0, &mut status, flags.0 | libc::WNOHANG) }.into();
            match host::call(cx, Grant::Processes, String::new, ask)? {
                0 if flags.0 & libc::WNOHANG != 0 => return Ok(None),
                0 => await_child(cx, pid.0, flags.0)?,
                pid => return Ok(Some((pid, status))),
            }
        }
    }

    #[method(module_function)]
    fn pid(_: &Cx, _: Value) -> u32 {
        process_id()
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
        let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if let &[soft, hard] = new {
            let wanted = rlimit(cx, soft, hard)?;
            // SAFETY: the call reads one `rlimit`.
            let set = || unsafe { libc::setrlimit(resource.0 as _, &wanted) }.into();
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
    cx.define_builtins(spawn::Spawning::METHODS);
    cx.define_builtins(identity::Identity::METHODS);
    super::define_numbers(cx, "Process", CONSTANTS);
    for name in ["RLIM_INFINITY", "RLIM_SAVED_MAX", "RLIM_SAVED_CUR"] {
        cx.name_builtin(&format!("Process::{name}"), cx.big_integer(libc::RLIM_INFINITY.into()));
    }
    cx.define_global("$?", Value::NIL, Some(|cx| cx.call_original(cx.main, "last_child_status", &[])), Some(read_only));
}

//! Catching signals. The handler only takes note; the main thread runs the trap at its next poll.
//!
//! Signals belong to the process, so this state is static, and one VM at a time gets them: the first that asks.

use std::cell::RefCell;
use std::os::fd::IntoRawFd;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, Ordering::SeqCst};
use std::thread::JoinHandle;

use lazuli_interp::{Cx, Extension, Hash, Interrupter, Result, Trace, Value, methods, raise};

use super::scheduler::Scheduler;
use crate::base::Int;
use crate::base::grants::{self, Grant};

macro_rules! signals {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SIGNALS: &[(&str, i32)] = signals! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE SIGALRM SIGTERM
    SIGURG SIGSTOP SIGTSTP SIGCONT SIGCHLD SIGTTIN SIGTTOU SIGIO SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH
    SIGUSR1 SIGUSR2 SIGPWR SIGPOLL
};

/// Those that raise an exception unless they are trapped.
const RAISING: [i32; 7] =
    [libc::SIGINT, libc::SIGHUP, libc::SIGTERM, libc::SIGQUIT, libc::SIGALRM, libc::SIGUSR1, libc::SIGUSR2];

/// Interrupts a native thread of the VM. Ruby reserves it, so no script can trap it.
const NUDGE: i32 = libc::SIGVTALRM;

/// Never freed, since a handler may be using it.
static RECEIVER: AtomicPtr<Interrupter> = AtomicPtr::new(std::ptr::null_mut());
static COUNTS: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];
static TOTAL: AtomicU32 = AtomicU32::new(0);
/// The ends of a pipe that wakes `poll`, even for a signal that comes just before it.
static BELL: [AtomicI32; 2] = [const { AtomicI32::new(-1) }; 2];

fn receiver() -> Option<&'static Interrupter> {
    // SAFETY: it is null or a leaked box.
    unsafe { RECEIVER.load(SeqCst).as_ref() }
}

pub(super) fn is_receiver(cx: &Cx) -> bool {
    receiver().is_some_and(|it| it.alarm_address() == cx.interrupter.alarm_address())
}

/// False if another VM gets the signals.
fn become_receiver(cx: &Cx) -> bool {
    if receiver().is_none() {
        let own = Box::into_raw(Box::new(cx.interrupter.clone()));
        _ = RECEIVER.compare_exchange(std::ptr::null_mut(), own, SeqCst, SeqCst);
    }
    is_receiver(cx)
}

/// What each signal did before a script changed it, oldest first. Only the receiver has this.
#[derive(Default, Trace)]
struct Displaced(#[trace(unsafe_skip)] RefCell<Vec<(i32, libc::sigaction)>>);

impl Extension for Displaced {}

impl Displaced {
    fn remember(&self, signal: i32) {
        let mut actions = self.0.borrow_mut();
        if actions.iter().all(|it| it.0 != signal) {
            actions.extend(action_of(signal).map(|action| (signal, action)));
        }
    }
}

fn action_of(signal: i32) -> Option<libc::sigaction> {
    // SAFETY: all zeros is an action, and the call only writes one.
    unsafe {
        let mut action = std::mem::zeroed();
        (libc::sigaction(signal, std::ptr::null(), &mut action) == 0).then_some(action)
    }
}

impl Drop for Displaced {
    fn drop(&mut self) {
        for (signal, action) in self.0.get_mut() {
            // SAFETY: the action is one that the system gave.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
        COUNTS.iter().chain([&TOTAL]).for_each(|count| count.store(0, SeqCst));
        RECEIVER.store(std::ptr::null_mut(), SeqCst);
    }
}

extern "C" fn note(signal: i32) {
    let Some(count) = COUNTS.get(signal as usize) else { return };
    count.fetch_add(1, SeqCst);
    let is_first = TOTAL.fetch_add(1, SeqCst) == 0;
    receiver().inspect(|interrupter| interrupter.ring());
    let bell = BELL[1].load(SeqCst);
    if is_first && bell >= 0 {
        // SAFETY: one byte is readable, and a handler may call `write`.
        unsafe { libc::write(bell, b"!".as_ptr().cast(), 1) };
    }
}

/// Unlike ignoring a signal, this is not inherited by the programs that the process starts.
extern "C" fn discard(_: i32) {}

fn set_handler(signal: i32, handler: libc::sighandler_t) -> (i64, libc::sighandler_t) {
    // SAFETY: all zeros is an action with no flags, so that a blocking call is interrupted rather than restarted.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = handler;
        (libc::sigaction(signal, &action, &mut old).into(), old.sa_sigaction)
    }
}

/// Makes Ctrl-C and the like raise in this VM, unless the parent process has them ignored.
pub fn take_over(cx: &Cx) {
    become_receiver(cx);
    set_handler(libc::SIGPIPE, discard as *const () as _);
    for signal in RAISING {
        if set_handler(signal, note as *const () as _).1 == libc::SIG_IGN {
            set_handler(signal, libc::SIG_IGN);
        }
    }
}

pub fn is_pending(cx: &Cx) -> bool {
    TOTAL.load(SeqCst) > 0 && is_receiver(cx)
}

pub fn run_traps(cx: &mut Cx) -> Result<()> {
    let is_in_trap = &Scheduler::of(cx).is_in_trap;
    while is_pending(cx) && !is_in_trap.get() {
        let Some(signal) = COUNTS.iter().position(|count| count.load(SeqCst) > 0) else { break };
        COUNTS[signal].fetch_sub(1, SeqCst);
        TOTAL.fetch_sub(1, SeqCst);
        is_in_trap.set(true);
        let outcome = cx.call_original(cx.main, "run_trap", &[Value::fixnum(signal as i64)]);
        is_in_trap.set(false);
        outcome.inspect_err(|_| cx.interrupter.ring())?;
    }
    Ok(())
}

pub fn run_exit_trap(cx: &mut Cx) -> Result<()> {
    let has_traps = cx.find_builtin_class("Signal").is_some_and(|it| cx.ivar(it.value(), cx.intern("traps")).is_some());
    if has_traps { cx.call_original(cx.main, "run_trap", &[Value::fixnum(0)]).map(drop) } else { Ok(()) }
}

pub(super) fn after_fork() {
    COUNTS.iter().chain([&TOTAL]).for_each(|count| count.store(0, SeqCst));
    for fd in BELL.iter().map(|end| end.swap(-1, SeqCst)).filter(|&fd| fd >= 0) {
        // SAFETY: the descriptor was the bell's.
        unsafe { libc::close(fd) };
    }
}

/// The end of the bell to wait on.
pub(super) fn bell() -> Option<i32> {
    if BELL[0].load(SeqCst) < 0
        && let Ok((reader, writer)) = std::io::pipe()
    {
        BELL[0].store(reader.into_raw_fd(), SeqCst);
        BELL[1].store(writer.into_raw_fd(), SeqCst);
        if TOTAL.load(SeqCst) > 0 {
            // SAFETY: one byte is readable.
            unsafe { libc::write(BELL[1].load(SeqCst), b"!".as_ptr().cast(), 1) };
        }
    }
    Some(BELL[0].load(SeqCst)).filter(|&fd| fd >= 0)
}

/// To be called when the bell is readable.
pub(super) fn silence_bell() {
    // SAFETY: the buffer is as long as is claimed.
    unsafe { libc::read(BELL[0].load(SeqCst), [0u8; 256].as_mut_ptr().cast(), 256) };
}

pub(super) fn is_bell(fd: i32) -> bool {
    fd >= 0 && BELL.iter().any(|end| end.load(SeqCst) == fd)
}

/// Lets `nudge` reach the native thread that calls this.
pub fn accept_nudges() {
    // SAFETY: all zeros is an empty set, and the calls change only that and this thread's mask.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, NUDGE);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}

/// Ends the system call that a native thread is in. It is false if the host has its own use for the signal.
pub fn nudge(thread: &JoinHandle<()>) -> bool {
    let harmless = discard as *const () as libc::sighandler_t;
    if !action_of(NUDGE).is_some_and(|it| [libc::SIG_DFL, libc::SIG_IGN, harmless].contains(&it.sa_sigaction)) {
        return false;
    }
    set_handler(NUDGE, harmless);
    // SAFETY: the handle keeps the thread's identity valid.
    unsafe { libc::pthread_kill(thread.as_pthread_t(), NUDGE) == 0 }
}

#[methods("Signal")]
impl Signals {
    #[method(module_function)]
    fn list(cx: &mut Cx, _: Value) -> Result<Hash> {
        let list = cx.hash();
        for &(name, number) in [("SIGEXIT", 0)].iter().chain(SIGNALS).chain(&[("SIGCLD", libc::SIGCHLD)]) {
            list.insert(cx, cx.string(&name[3..]).value(), Value::fixnum(number.into()))?;
        }
        Ok(list)
    }

    /// `action` is :catch, :ignore, :system or :default. It gives what the signal did before.
    #[method(singleton, primitive)]
    fn set_action(cx: &mut Cx, _: Value, signal: Int, action: lazuli_interp::Sym) -> Result<Option<&'static str>> {
        grants::require(cx, Grant::Signals)?;
        if !become_receiver(cx) {
            raise!(cx, SecurityError, "another VM of this process has the signals");
        }
        cx.state::<Displaced>().remember(signal.0);
        let (signal, mut old) = (signal.0, 0);
        let handler = match cx.symbol_bytes(action) {
            b"ignore" => libc::SIG_IGN,
            b"default" if signal == libc::SIGPIPE => discard as *const () as _,
            b"default" if !RAISING.contains(&signal) => libc::SIG_DFL,
            b"system" => libc::SIG_DFL,
            _ => note as *const () as _,
        };
        let name = || SIGNALS.iter().find(|it| it.1 == signal).map_or(String::new(), |it| format!(" - {}", it.0));
        grants::call(cx, Grant::Signals, name, || {
            let outcome;
            (outcome, old) = set_handler(signal, handler);
            outcome
        })?;
        Ok(match old {
            _ if old == discard as *const () as _ => None,
            libc::SIG_DFL => Some("SYSTEM_DEFAULT"),
            libc::SIG_IGN => Some("IGNORE"),
            _ => Some("DEFAULT"),
        })
    }
}

pub(super) fn define(cx: &Cx) {
    cx.define_module("Signal");
    cx.define_builtins(Signals::METHODS);
}

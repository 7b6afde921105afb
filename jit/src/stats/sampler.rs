//! Samples what the VM's thread is doing, with a timer on that thread's CPU time. It is for Linux, and takes a
//! real-time signal of the process, so only the command uses it.

use std::sync::atomic::Ordering;

use lazuli_interp::abi::{Cx, Record};

use super::Activity;
use crate::Jit;

/// Samples until it is dropped, which must be on the thread that started it.
pub struct Sampler {
    timer: libc::timer_t,
}

/// Compiled code is known by its address. Anything else that runs under its record is a builtin or a helper.
fn take_sample(cx: &Cx, address: usize) {
    let Some(stats) = Jit::of(cx).map(|jit| &jit.stats) else { return };
    let (first, end) = stats.code_range.get();
    // SAFETY: the newest record is on this thread's stack. One that is half written only miscounts a sample.
    let (site, has_callee) = unsafe { ((*cx.stack.top).site, (*cx.stack.top).callee.is_some()) };
    let activity = match stats.activity.get() {
        _ if stats.is_collecting.get() => Activity::Collector,
        Some(activity) => activity,
        None if (first..end).contains(&address) => Activity::Compiled,
        None if site & Record::COMPILED != 0 || site == Record::NATIVE || has_callee => Activity::Builtins,
        None => Activity::Interpreter,
    };
    stats.samples[activity as usize].fetch_add(1, Ordering::Relaxed);
}

extern "C" fn on_tick(_: libc::c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(not(target_arch = "x86_64"))]
    let address = context.uc_mcontext.pc as usize;
    if info.si_code == libc::SI_TIMER {
        // SAFETY: only the sampler's timer sends this signal so, and its value is a context that outlives it.
        take_sample(unsafe { &*info.si_value().sival_ptr.cast() }, address);
    }
}

impl Sampler {
    /// # Safety
    /// The context must run on this thread, and outlive the sampler.
    pub unsafe fn start(cx: &Cx) -> Option<Sampler> {
        let (signal, period) = (libc::SIGRTMAX() - 1, libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 });
        // SAFETY: both structures are valid when zeroed, and the handler only reads the context and adds to an atomic.
        unsafe {
            let (mut action, mut event): (libc::sigaction, libc::sigevent) = (std::mem::zeroed(), std::mem::zeroed());
            (action.sa_sigaction, action.sa_flags) =
                (on_tick as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            (event.sigev_notify, event.sigev_notify_thread_id) = (libc::SIGEV_THREAD_ID, libc::gettid());
            (event.sigev_signo, event.sigev_value.sival_ptr) = (signal, std::ptr::from_ref(cx).cast_mut().cast());
            let mut timer = std::ptr::null_mut();
            let is_ready = libc::sigaction(signal, &action, std::ptr::null_mut()) == 0
                && libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) == 0;
            is_ready.then(|| {
                let times = libc::itimerspec { it_interval: period, it_value: period };
                libc::timer_settime(timer, 0, &times, std::ptr::null_mut());
                Sampler { timer }
            })
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: the timer is this sampler's own.
        unsafe { libc::timer_delete(self.timer) };
    }
}

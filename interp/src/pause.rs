//! Pausing: how a host gets its native thread back from a script that is busy.
//!
//! Nothing in the VM changes during a pause, so unlike a switch of threads it may come in the middle of a builtin. It is
//! asked for in the same byte as a halt, so whatever looks for a halt finds it at no further cost.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use lazuli_text::Pacer;

use crate::{Cx, Interrupter};

/// The one bit among the requests that is not for a halt.
pub(crate) const PAUSE: u8 = 32;

impl Interrupter {
    /// Makes the VM run [`Hooks::pause`](crate::Hooks::pause) when it next looks for a halt.
    pub fn request_pause(&self) {
        self.requests.bits.fetch_or(PAUSE, SeqCst);
        self.alarm.store(usize::MAX, SeqCst);
    }

    /// Tells whether one was asked for.
    #[inline]
    pub fn withdraw_pause(&self) -> bool {
        let is_requested = self.requests.bits.load(Relaxed) & PAUSE != 0;
        if is_requested {
            self.requests.bits.fetch_and(!PAUSE, SeqCst);
        }
        is_requested
    }
}

impl Cx {
    #[inline]
    pub(crate) fn pause_if_requested(&self) {
        if self.interrupter.withdraw_pause() {
            (self.hooks.pause)(self);
        }
    }
}

impl Pacer for Cx {
    fn must_stop(&self) -> bool {
        self.pause_if_requested();
        self.interrupter.wants_halt()
    }
}

/// For work that has no context, and so cannot pause.
impl Pacer for Interrupter {
    fn must_stop(&self) -> bool {
        self.wants_halt()
    }
}

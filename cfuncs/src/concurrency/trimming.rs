//! Under a host's memory limit, gives back the stack that suspended fibers once used and use no more.
//!
//! How deep a fiber has been leaves no trace but its page faults. So once the thread has had enough of those, all the
//! fibers that have run since the last time are trimmed.

use std::cell::{Cell, RefCell};

use lazuli_interp::{Cx, Extension, Gc, Stack, Survivors, Trace};
use rustc_hash::FxHashMap;

use super::context::Context;

/// Asking the system costs as much as several switches.
const SWITCHES_PER_LOOK: u32 = 4;
const MOST_FAULTS: i64 = 256;
/// Below where a stack rests, for the frames of the switch itself.
const MARGIN: usize = 8 << 10;

#[derive(Default, Trace)]
struct Untrimmed {
    /// By address. It does not keep them alive.
    #[trace(unsafe_skip)]
    contexts: RefCell<FxHashMap<u64, Gc<Context>>>,
    switches: Cell<u32>,
    faults_at_last_trim: Cell<i64>,
}

impl Extension for Untrimmed {
    fn forget_dead(&self, survivors: &Survivors) {
        self.contexts.borrow_mut().retain(|_, context| context.value().survives(survivors));
    }
}

fn trim(context: Gc<Context>) {
    let Some((stack, lowest)) = context.resting_on_own_stack() else { return };
    // SAFETY: the range is in a stack that is mapped, below all that its suspended code will use again.
    unsafe { lazuli_linux::memory::discard(stack.limit - Stack::RESERVE..lowest - MARGIN) };
}

/// To be called as the fiber with this context is about to be suspended.
pub fn note_switch(cx: &Cx, leaving: Gc<Context>) {
    let untrimmed = cx.state::<Untrimmed>();
    let mut contexts = untrimmed.contexts.borrow_mut();
    untrimmed.switches.update(|count| (count + 1) % SWITCHES_PER_LOOK);
    if untrimmed.switches.get() == 0 {
        // The count is another one once the VM has moved to another thread.
        let faults = lazuli_linux::thread::usage().page_faults;
        if !(0..MOST_FAULTS).contains(&(faults - untrimmed.faults_at_last_trim.get())) {
            untrimmed.faults_at_last_trim.set(faults);
            contexts.drain().for_each(|(_, context)| trim(context));
        }
    }
    contexts.insert(leaving.value().bits(), leaving);
}

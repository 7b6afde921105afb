//! Takes samples, in a signal handler or in the allocator, and keeps them until the VM can look at them.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use lazuli_interp::Cx;
use lazuli_jit::Jit;

use crate::capture::{Capture, Entry, Registers};
use crate::ticker::{self, Clocks, PERIOD, Stretch, Ticker};

const MOST_SAMPLES: usize = 1024;
const MOST_ENTRIES: usize = 16 * Capture::MOST_ENTRIES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Running,
    Compiling,
    /// Such a sample has no stack, since cells are dying.
    Collecting,
    Allocating,
}

pub struct RawSample {
    pub activity: Activity,
    pub entries: Range<usize>,
    pub at: Instant,
    pub time: Stretch,
    pub bytes: usize,
}

/// Neither Vec ever grows.
pub struct Buffer {
    pub samples: Vec<RawSample>,
    pub entries: Vec<Entry>,
    pub is_collecting: bool,
    /// The mean bytes between two samples of allocation.
    pub allocation_interval: usize,
    /// None while the ticker stands still.
    clocks: Option<Clocks>,
    /// The time since the last sample, up to where the ticker last stood still.
    carried: Stretch,
}

impl Buffer {
    /// False if the sample was left out, so that its weight is still to be placed.
    ///
    /// # Safety
    /// The VM must be running on this thread, which has these registers.
    unsafe fn add(&mut self, cx: &Cx, registers: &Registers, activity: Activity, time: Stretch, bytes: usize) -> bool {
        let start = self.entries.len();
        let has_room = self.samples.len() < MOST_SAMPLES;
        let Some(capture) = Capture::new(&mut self.entries).filter(|_| has_room) else { return false };
        // SAFETY: the caller's promise.
        if activity != Activity::Collecting && !unsafe { capture.running(cx, registers) } {
            return false;
        }
        // A long builtin does not poll, and would fill the buffer with one stack.
        if let Some(last) = self.samples.last_mut()
            && last.activity == activity
            && self.entries[last.entries.clone()] == self.entries[start..]
        {
            self.entries.truncate(start);
            last.time += time;
            last.bytes = last.bytes.saturating_add(bytes);
            return true;
        }
        self.samples.push(RawSample { activity, entries: start..self.entries.len(), at: Instant::now(), time, bytes });
        if self.samples.len() > MOST_SAMPLES / 4 || self.entries.len() > MOST_ENTRIES / 4 {
            cx.interrupter.nudge();
        }
        true
    }
}

/// What the handler and the allocator reach. Whoever finds the buffer locked has interrupted its user, and gives up.
struct Shared {
    cx: *const Cx,
    buffer: Mutex<Buffer>,
}

// SAFETY: it is used only by the thread that runs the VM, and moves with that.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

thread_local! {
    /// The sampler whose ticker is running on this thread. A host function may run one VM inside another.
    static TICKING: Cell<*const Shared> = const { Cell::new(std::ptr::null()) };
}

extern "C" fn on_tick(_: libc::c_int, _: &libc::siginfo_t, context: &libc::ucontext_t) {
    // SAFETY: a sampler is named here only while it lives, and its VM runs on this thread.
    let Some(shared) = (unsafe { TICKING.get().as_ref() }) else { return };
    let Ok(mut buffer) = shared.buffer.try_lock() else { return };
    let Some(mut time) = buffer.clocks.as_mut().map(Clocks::advance) else { return };
    time += std::mem::take(&mut buffer.carried);
    // SAFETY: as above.
    let cx = unsafe { &*shared.cx };
    let activity = match Jit::of(cx) {
        _ if buffer.is_collecting => Activity::Collecting,
        Some(jit) if jit.is_compiling() => Activity::Compiling,
        _ => Activity::Running,
    };
    // SAFETY: as above.
    if !unsafe { buffer.add(cx, &Registers::at_signal(context), activity, time, 0) } {
        buffer.carried = time;
    }
}

pub struct Sampler {
    shared: Arc<Shared>,
    ticker: Option<Ticker>,
    /// While it is ticking: the sampler that was before.
    outer: Option<*const Shared>,
    /// What was left of the period when the ticker stopped. Going on with that gives short runs their share of samples.
    until_tick: Duration,
    period: Duration,
}

impl Sampler {
    /// It must be part of the context's own state, which it then cannot outlive.
    pub fn new(cx: &Cx, allocation_interval: usize) -> Sampler {
        let buffer = Buffer {
            samples: Vec::with_capacity(MOST_SAMPLES),
            entries: Vec::with_capacity(MOST_ENTRIES),
            is_collecting: false,
            allocation_interval,
            clocks: None,
            carried: Stretch::default(),
        };
        let shared = Arc::new(Shared { cx, buffer: Mutex::new(buffer) });
        Sampler { shared, ticker: None, outer: None, until_tick: PERIOD, period: PERIOD }
    }

    pub fn buffer(&self) -> MutexGuard<'_, Buffer> {
        self.shared.buffer.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Samples allocations from now on, starting anew at this interval.
    pub fn observe_allocations(&self, cx: &Cx, interval: usize) {
        self.buffer().allocation_interval = interval;
        let shared = self.shared.clone();
        let observer = move |bytes| {
            let Ok(mut buffer) = shared.buffer.try_lock() else { return interval };
            if !buffer.is_collecting {
                // SAFETY: the context owns the heap, which only the thread that runs the VM allocates from.
                Registers::here(|here| unsafe {
                    buffer.add(&*shared.cx, here, Activity::Allocating, Stretch::default(), bytes)
                });
            }
            buffer.allocation_interval
        };
        cx.heap.observe_allocations(interval, Some(Box::new(observer)));
    }

    /// Makes sure that there is a ticker for this thread.
    pub fn prepare(&mut self) -> io::Result<()> {
        if !self.ticker.as_ref().is_some_and(Ticker::is_for_this_thread) {
            self.ticker = None;
            ticker::install(on_tick)?;
            self.ticker = Some(Ticker::new()?);
        }
        Ok(())
    }

    /// `pause` must follow before the VM leaves this thread. If the system has no timer to spare, no samples are taken.
    pub fn resume(&mut self) {
        if self.outer.is_some() || self.prepare().is_err() {
            return;
        }
        self.buffer().clocks = Some(Clocks::read());
        self.outer = Some(TICKING.replace(Arc::as_ptr(&self.shared)));
        self.ticker.as_ref().inspect(|ticker| _ = ticker.set(self.until_tick, self.period));
    }

    pub fn pause(&mut self) {
        let Some(outer) = self.outer.take() else { return };
        if let Some(ticker) = &self.ticker {
            self.until_tick = ticker.set(Duration::ZERO, self.period).max(Duration::from_micros(1));
        }
        TICKING.set(outer);
        let mut buffer = self.buffer();
        if let Some(mut clocks) = buffer.clocks.take() {
            buffer.carried += clocks.advance();
        }
    }

    pub fn set_period(&mut self, period: Duration) {
        if std::mem::replace(&mut self.period, period) == period {
            return;
        }
        self.until_tick = period;
        if let Some(ticker) = self.ticker.as_ref().filter(|_| self.outer.is_some()) {
            ticker.set(period, period);
        }
    }

    /// The child has none of its parent's timers, and a clock of its own.
    pub fn start_over_after_fork(&mut self) {
        std::mem::forget(self.ticker.take());
        self.pause();
        let mut buffer = self.buffer();
        buffer.samples.clear();
        buffer.entries.clear();
        buffer.carried = Stretch::default();
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.pause();
    }
}

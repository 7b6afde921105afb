//! The ways to block: for a time, for descriptors, or in a list of waiters.

use std::cell::Cell;
use std::time::{Duration, Instant};

use lazuli_interp::{Array, Core, Cx, Gc, Result, Sym, Trace, Value, methods, raise};

use super::fiber::Fiber;
use super::readiness::Watch;
use super::scheduler::{self, LOOK_INTERVAL, Scheduler};
use super::thread::Wait;
use crate::base::cells::Touched;

/// Longer waits are cut to this, which an `Instant` can hold.
const LONGEST: Duration = Duration::from_secs(1 << 40);

pub fn clamped(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(LONGEST).min(LONGEST)
}

/// A number of seconds, as `sleep` takes it.
pub fn interval(cx: &mut Cx, given: Value) -> Result<Duration> {
    let seconds = if given.is_integer() || given.as_float().is_some() {
        cx.to_f64(given)?
    } else {
        let parts = cx.try_call(given, "divmod", &[Value::fixnum(1)])?.and_then(Value::as_array);
        let Some(parts) = parts else {
            raise!(cx, TypeError, "can't convert {} into time interval", cx.type_name(given))
        };
        let nanoseconds = cx.call(parts.at(1), "*", &[Value::fixnum(1_000_000_000)])?;
        cx.to_f64(parts.at(0))? + cx.to_f64(nanoseconds)? / 1e9
    };
    match seconds {
        ..0.0 => raise!(cx, ArgumentError, "time interval must not be negative"),
        _ if seconds.is_nan() => raise!(cx, FloatDomainError, "NaN out of Time range"),
        f64::INFINITY => raise!(cx, RangeError, "Inf out of Time range"),
        _ => Ok(clamped(seconds)),
    }
}

/// The object from `Fiber.set_scheduler`, if the current fiber is to block through it.
pub fn fiber_scheduler(cx: &Cx) -> Option<Value> {
    let fiber = Scheduler::of(cx).fiber();
    fiber.thread().fiber_scheduler.get().non_nil().filter(|_| !fiber.is_blocking.get())
}

/// The fiber scheduler, if it has this optional hook.
#[inline]
pub fn fiber_scheduler_with(cx: &mut Cx, hook: &str) -> Result<Option<Value>> {
    let Some(scheduler) = fiber_scheduler(cx) else { return Ok(None) };
    Ok(cx.responds_to(scheduler, hook, false)?.then_some(scheduler))
}

/// Sleeps until the thread is woken, or the wait is over.
pub fn sleep(cx: &mut Cx, wait: Wait) -> Result<()> {
    while scheduler::suspend(cx, wait)? && !wait.is_over() {}
    Ok(())
}

/// For what can only be waited for by asking again and again.
pub fn pause(cx: &mut Cx, time: Duration) -> Result<()> {
    scheduler::suspend(cx, Wait::Until(Instant::now() + time)).map(drop)
}

/// Lets other threads run until one of the descriptors may be ready. The caller has found that none is, and looks again
/// afterwards.
pub fn wait_for_descriptors(cx: &mut Cx, watches: &[Watch], mut wait: Wait) -> Result<()> {
    let scheduler = Scheduler::of(cx);
    let thread = scheduler.thread();
    for &watch in watches {
        if !scheduler.readiness.watch(thread, watch) && wait.time_left().is_none_or(|left| left > LOOK_INTERVAL) {
            wait = Wait::Until(Instant::now() + LOOK_INTERVAL);
        }
    }
    let parked = scheduler::park(cx, wait);
    watches.iter().for_each(|watch| scheduler.readiness.unwatch(thread, watch.fd));
    parked?;
    scheduler::deliver(cx, true)
}

/// The fibers that wait for something, in order.
#[derive(Clone, Copy, Trace)]
pub struct Waiters(Array);

impl Waiters {
    pub fn new(cx: &Cx) -> Waiters {
        Waiters(cx.array(&[]))
    }

    pub fn count(self) -> usize {
        self.0.len()
    }

    /// Like `count`, without the fibers of threads that a `fork` has left behind.
    pub fn count_living(self) -> usize {
        self.0.iter().filter_map(Value::downcast::<Fiber>).filter(|it| it.thread().is_alive()).count()
    }

    /// Stays in the list while `work` runs.
    pub fn enlisted<T>(self, cx: &mut Cx, blocker: Value, work: impl FnOnce(&mut Cx) -> Result<T>) -> Result<T> {
        let fiber = Scheduler::of(cx).fiber();
        self.0.push(cx, fiber.value());
        fiber.is_queued.set(true);
        fiber.touched().blocked_on.set(fiber_scheduler(cx).map(|it| (it, blocker)));
        let outcome = work(cx);
        let was_woken = !fiber.is_queued.replace(false);
        if let Some(at) = if was_woken { None } else { self.0.iter().position(|it| it == fiber.value()) } {
            self.0.splice(cx, at..at + 1, &[]);
        }
        match outcome {
            // It will not use its turn, so the next one gets it.
            Err(thrown) if was_woken => cx.ensure(|_| Err(thrown), |cx| self.wake_one(cx)),
            outcome => outcome,
        }
    }

    /// Waits once. The caller checks again for what it wants.
    pub fn wait(self, cx: &mut Cx, blocker: Value, wait: Wait) -> Result<()> {
        self.enlisted(cx, blocker, |cx| {
            let Some(scheduler) = fiber_scheduler(cx) else { return scheduler::suspend(cx, wait).map(drop) };
            let timeout = wait.time_left().map_or(Value::NIL, |left| cx.float(left.as_secs_f64()));
            cx.call(scheduler, "block", &[blocker, timeout]).map(drop)
        })
    }

    pub fn wake_one(self, cx: &mut Cx) -> Result<()> {
        // After a `fork`, the list may hold fibers of threads that are gone.
        let mut fibers = std::iter::from_fn(|| self.0.shift()).filter_map(Value::downcast::<Fiber>);
        let Some(fiber): Option<Gc<Fiber>> = fibers.find(|it| it.thread().is_alive()) else { return Ok(()) };
        fiber.is_queued.set(false);
        match fiber.blocked_on.get() {
            Some((scheduler, blocker)) => _ = cx.call(scheduler, "unblock", &[blocker, fiber.value()])?,
            None => Scheduler::of(cx).wake(cx, fiber.thread()),
        }
        Ok(())
    }

    pub fn wake_all(self, cx: &mut Cx) -> Result<()> {
        (0..self.count()).try_for_each(|_| self.wake_one(cx))
    }
}

/// Lets one fiber at a time through a builtin that may wait. Unlike a Mutex it works in a trap, and costs two stores
/// while nobody else wants it.
#[derive(Default, Trace)]
pub struct Turnstile {
    owner: Cell<Option<Gc<Fiber>>>,
    waiters: Cell<Option<Waiters>>,
}

impl Turnstile {
    /// Whether waiting for the owner can end. It cannot if this is a trap that has interrupted it, or after a `fork`.
    fn is_worth_waiting_for(&self, cx: &Cx) -> bool {
        let current = Scheduler::of(cx).fiber();
        self.owner.get().is_some_and(|owner| {
            let can_run = owner.thread() != current.thread() || fiber_scheduler(cx).is_some();
            owner != current && owner.thread().is_alive() && can_run
        })
    }

    /// Runs `work` once it is the turn of the current fiber. `field` finds the turnstile in `holder`.
    pub fn pass<H, T>(
        cx: &mut Cx,
        holder: Gc<H>,
        field: fn(&H) -> &Turnstile,
        work: impl FnOnce(&mut Cx) -> Result<T>,
    ) -> Result<T> {
        let turnstile = field(&holder);
        while turnstile.is_worth_waiting_for(cx) {
            let waiters = turnstile.waiters.get().unwrap_or_else(|| Waiters::new(cx));
            holder.touch();
            turnstile.waiters.set(Some(waiters));
            waiters.wait(cx, holder.value(), Wait::Forever)?;
        }
        holder.touch();
        let interrupted = turnstile.owner.replace(Some(Scheduler::of(cx).fiber()));
        cx.ensure(work, |cx| {
            holder.touch();
            turnstile.owner.set(interrupted);
            turnstile.waiters.get().map_or(Ok(()), |waiters| waiters.wake_one(cx))
        })
    }
}

#[methods("Kernel")]
impl Sleeping {
    #[method(module_function)]
    fn sleep(cx: &mut Cx, _: Value, seconds: Option<Value>) -> Result<i64> {
        let start = Instant::now();
        if let Some(scheduler) = fiber_scheduler(cx) {
            cx.call(scheduler, "kernel_sleep", seconds.as_slice())?;
        } else {
            let time = seconds.and_then(Value::non_nil).map(|it| interval(cx, it)).transpose()?;
            sleep(cx, Wait::at_most(time, Wait::Forever))?;
        }
        Ok(start.elapsed().as_secs_f64().round() as i64)
    }

    #[method(primitive)]
    fn as_interval(cx: &mut Cx, _: Value, seconds: Value) -> Result<f64> {
        interval(cx, seconds).map(|time| time.as_secs_f64())
    }

    #[method(primitive)]
    fn scheduler_with(cx: &mut Cx, _: Value, hook: Sym) -> Result<Option<Value>> {
        let hook = cx.text(hook).to_string();
        fiber_scheduler_with(cx, &hook)
    }
}

/// The limit that a `timeout` argument sets on waiting for other threads.
pub fn limit(cx: &mut Cx, timeout: Option<Value>) -> Result<Wait> {
    let Some(timeout) = timeout.and_then(Value::non_nil) else { return Ok(Wait::ForThreads) };
    if !cx.is_a(timeout, Core::Numeric) {
        let kind = if timeout.as_str().is_some() { "string".into() } else { cx.describe_type(timeout) };
        if timeout.as_str().is_some() || !timeout.is_cell() {
            raise!(cx, TypeError, "no implicit conversion to float from {kind}");
        }
    }
    Ok(Wait::Until(Instant::now() + clamped(cx.to_f64(timeout)?)))
}

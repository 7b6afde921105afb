//! Waiting for streams: on the VM's readiness queue, or through a fiber scheduler.

use lazuli_interp::{Array, Core, Cx, Result, Value, methods, raise};

use super::stream::{self, Io};
use crate::base::cells::Touched;
use crate::concurrency::{self, Wait};
use crate::system::errno;

const CLOSED: &str = "stream closed in another thread";

/// Runs a hook of a fiber scheduler, so that closing the stream meanwhile interrupts it.
pub fn through(cx: &mut Cx, io: Io, scheduler: Value, hook: impl FnOnce(&mut Cx) -> Result<Value>) -> Result<Value> {
    let entry = (scheduler, concurrency::current_fiber(cx));
    io.touched().scheduled.borrow_mut().push(entry);
    let outcome = hook(cx);
    io.scheduled.borrow_mut().retain(|&it| it != entry);
    outcome
}

/// To be called once the stream is closed: raises in the fibers that wait for it through a scheduler.
pub fn interrupt_fibers(cx: &mut Cx, io: Io) -> Result<()> {
    let next = || io.scheduled.borrow_mut().pop();
    while let Some((scheduler, fiber)) = next() {
        if fiber != concurrency::current_fiber(cx) && cx.responds_to(scheduler, "fiber_interrupt", false)? {
            let error = cx.new_exception(Core::IOError, CLOSED).value();
            cx.call(scheduler, "fiber_interrupt", &[fiber, error])?;
        }
    }
    Ok(())
}

fn check_still_open(cx: &mut Cx, io: Io) -> Result<()> {
    if io.device.get().is_none() {
        raise!(cx, IOError, "{CLOSED}");
    }
    Ok(())
}

fn limit(cx: &mut Cx, timeout: Value) -> Result<Wait> {
    let time = timeout.non_nil().map(|seconds| concurrency::interval(cx, seconds)).transpose()?;
    Ok(Wait::at_most(time, Wait::Forever))
}

/// Which of the events that were asked for have happened. An end or an error makes reading and writing return.
fn happened(entry: &libc::pollfd) -> i16 {
    let mut events = entry.revents;
    if events & (libc::POLLHUP | libc::POLLERR) != 0 {
        events |= libc::POLLIN | libc::POLLOUT;
    }
    // The streams that a host supplies are always ready.
    if entry.fd < 0 { entry.events } else { entry.events & events }
}

/// Waits for any of the events, each on the stream at the same index, and gives what has happened to each.
fn wait_for_any(cx: &mut Cx, streams: Array, events: &[i16], wait: Wait) -> Result<Vec<i16>> {
    let entries = || streams.iter().filter_map(Value::downcast).zip(events.iter().copied());
    loop {
        let watches: Vec<_> =
            entries().map(|(io, events)| Ok(stream::device(cx, io)?.watch(events))).collect::<Result<_>>()?;
        let mut wanted: Vec<_> =
            watches.iter().map(|it| libc::pollfd { fd: it.fd, events: it.events, revents: 0 }).collect();
        concurrency::poll_now(&mut wanted);
        if wanted.iter().any(|it| it.revents & libc::POLLNVAL != 0) {
            return Err(errno::error(cx, libc::EBADF, ""));
        }
        let buffered = entries().map(|(io, events): (Io, i16)| if io.has_input() { events & libc::POLLIN } else { 0 });
        let found: Vec<_> = wanted.iter().zip(buffered).map(|(entry, buffered)| happened(entry) | buffered).collect();
        if wait.is_over() || found.iter().any(|&events| events != 0) {
            return Ok(found);
        }
        concurrency::wait_for_descriptors(cx, &watches, wait)?;
        entries().try_for_each(|(io, _)| check_still_open(cx, io))?;
    }
}

fn ask_scheduler(cx: &mut Cx, io: Io, scheduler: Value, events: i16, timeout: Value) -> Result<i16> {
    let args = [io.value(), Value::fixnum(events.into()), timeout];
    let answer = through(cx, io, scheduler, |cx| cx.call(scheduler, "io_wait", &args))?;
    Ok(answer.as_fixnum().map_or(if answer.is_truthy() { events } else { 0 }, |events| events as i16))
}

/// The events that have happened within the timeout, or else within the stream's own.
fn ready(cx: &mut Cx, io: Io, events: i16, timeout: Value) -> Result<i16> {
    stream::descriptor(cx, io)?;
    if events & libc::POLLIN != 0 && io.has_input() {
        return Ok(libc::POLLIN);
    }
    if let Some(scheduler) = concurrency::fiber_scheduler(cx) {
        return ask_scheduler(cx, io, scheduler, events, timeout);
    }
    let wait = limit(cx, timeout.non_nil().unwrap_or(io.settings.get().timeout))?;
    Ok(wait_for_any(cx, cx.array(&[io.value()]), &[events], wait)?[0])
}

/// Waits until a read or a write that has just failed with EAGAIN is worth another try.
pub fn until_ready(cx: &mut Cx, io: Io, events: i16) -> Result<()> {
    let watch = stream::device(cx, io)?.watch(events);
    let is_in_time = match concurrency::fiber_scheduler(cx) {
        Some(scheduler) => ask_scheduler(cx, io, scheduler, events, Value::NIL)? != 0,
        None => {
            let wait = limit(cx, io.settings.get().timeout)?;
            loop {
                concurrency::wait_for_descriptors(cx, &[watch], wait)?;
                // Being woken for nothing must not start the time anew.
                if wait.time_left().is_none() || io.device.get().is_none_or(|device| device.is_ready(events)) {
                    break true;
                }
                if wait.is_over() {
                    break false;
                }
            }
        }
    };
    check_still_open(cx, io)?;
    if is_in_time { Ok(()) } else { cx.call_original(io.value(), "time_out", &[]).map(drop) }
}

fn select(cx: &mut Cx, lists: [Value; 3], timeout: Value) -> Result<Option<Array>> {
    const EVENTS: [i16; 3] = [libc::POLLIN, libc::POLLOUT, libc::POLLPRI];
    let wait = limit(cx, if timeout.as_float() == Some(f64::INFINITY) { Value::NIL } else { timeout })?;
    let (given, streams, mut events) = (cx.array(&[]), cx.array(&[]), Vec::new());
    for (list, event) in lists.into_iter().zip(EVENTS).filter(|(list, _)| !list.is_nil()) {
        let list = list.as_array().ok_or_else(|| cx.wrong_type(list, "Array"))?;
        for item in list.iter() {
            let io: Io = cx.convert(item, "IO", "to_io", Value::downcast)?;
            given.push(cx, item);
            streams.push(cx, io.writer.get().filter(|_| event == libc::POLLOUT).unwrap_or(io).value());
            events.push(event);
        }
    }
    let found = wait_for_any(cx, streams, &events, wait)?;
    if found.iter().all(|&events| events == 0) {
        return Ok(None);
    }
    let with = |event| cx.array_from(given.iter().zip(&found).filter(|&(_, &it)| it == event).map(|(item, _)| item));
    Ok(Some(cx.array_from(EVENTS.map(with))))
}

#[methods("IO")]
impl Waiting {
    #[method(singleton)]
    fn select(cx: &mut Cx, _: Value, args: &[Value]) -> Result<Value> {
        if let Some(scheduler) = concurrency::fiber_scheduler_with(cx, "io_select")? {
            return cx.call(scheduler, "io_select", args);
        }
        if !(1..=4).contains(&args.len()) {
            return Err(cx.arity_error(args.len(), 1, Some(4)));
        }
        let [readers, writers, others, timeout] = std::array::from_fn(|at| args.get(at).copied().unwrap_or_default());
        Ok(select(cx, [readers, writers, others], timeout)?.map_or(Value::NIL, Array::value))
    }

    /// The events that have happened, or nil if the time ran out.
    #[method(primitive)]
    fn ready(cx: &mut Cx, this: Io, events: i64, timeout: Value) -> Result<Option<i32>> {
        let found = ready(cx, this, events as i16, timeout)?;
        Ok((found != 0).then_some(found.into()))
    }
}

//! The system's clocks.

use lazuli_interp::{Cx, IntoValue, Result, Value, methods, raise};

use super::host::{self, Grant};

type Query = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> i32;

const CLOCKS: &[(&str, libc::clockid_t)] = &[
    ("CLOCK_REALTIME", libc::CLOCK_REALTIME),
    ("CLOCK_MONOTONIC", libc::CLOCK_MONOTONIC),
    ("CLOCK_PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
    ("CLOCK_THREAD_CPUTIME_ID", libc::CLOCK_THREAD_CPUTIME_ID),
    ("CLOCK_MONOTONIC_RAW", libc::CLOCK_MONOTONIC_RAW),
    ("CLOCK_MONOTONIC_COARSE", libc::CLOCK_MONOTONIC_COARSE),
    ("CLOCK_REALTIME_COARSE", libc::CLOCK_REALTIME_COARSE),
    ("CLOCK_BOOTTIME", libc::CLOCK_BOOTTIME),
    ("CLOCK_BOOTTIME_ALARM", libc::CLOCK_BOOTTIME_ALARM),
    ("CLOCK_REALTIME_ALARM", libc::CLOCK_REALTIME_ALARM),
    ("CLOCK_TAI", libc::CLOCK_TAI),
];

pub fn nanoseconds(cx: &mut Cx, query: Query, clock: libc::clockid_t) -> Result<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    host::call(cx, Grant::Clock, || " - clock_gettime".into(), || unsafe { query(clock, &mut time) }.into())?;
    Ok(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

fn measure(cx: &mut Cx, query: Query, clock: Value, unit: Option<Value>) -> Result<Value> {
    let clock = match clock.as_symbol().map(|name| cx.text(name)) {
        // Ruby's emulated clocks are named after the ones that they stand for.
        Some(name) => CLOCKS.iter().find(|(known, _)| name.ends_with(known)).map_or(i32::MAX as _, |it| it.1),
        None => cx.to_i64(clock)? as _,
    };
    let time = nanoseconds(cx, query, clock)?;
    in_unit(cx, time, unit)
}

fn in_unit(cx: &mut Cx, time: i64, unit: Option<Value>) -> Result<Value> {
    let unit = unit.and_then(Value::non_nil);
    Ok(match unit.map_or(Some(&b"float_second"[..]), |unit| unit.as_symbol().map(|it| cx.symbol_bytes(it))) {
        Some(b"float_second") => cx.float(time as f64 / 1e9),
        Some(b"float_millisecond") => cx.float(time as f64 / 1e6),
        Some(b"float_microsecond") => cx.float(time as f64 / 1e3),
        Some(b"second") => (time / 1_000_000_000).into_value(cx),
        Some(b"millisecond") => (time / 1_000_000).into_value(cx),
        Some(b"microsecond") => (time / 1_000).into_value(cx),
        Some(b"nanosecond") => time.into_value(cx),
        _ => raise!(cx, ArgumentError, "unexpected unit: {}", cx.to_s(unit.unwrap_or_default())?.lossy()),
    })
}

#[methods("Process")]
impl Clocks {
    #[method(module_function)]
    fn clock_gettime(cx: &mut Cx, _: Value, clock: Value, unit: Option<Value>) -> Result<Value> {
        measure(cx, libc::clock_gettime, clock, unit)
    }

    #[method(module_function)]
    fn clock_getres(cx: &mut Cx, _: Value, clock: Value, unit: Option<Value>) -> Result<Value> {
        match clock.as_symbol().and_then(|name| Some(cx.text(name).split_once("_BASED_")?.0.to_owned())).as_deref() {
            Some("TIME") => in_unit(cx, 1_000_000_000, unit),
            Some("GETTIMEOFDAY" | "GETRUSAGE" | "CLOCK") => in_unit(cx, 1000, unit),
            _ => measure(cx, libc::clock_getres, clock, unit),
        }
    }
}

pub fn define(cx: &Cx) {
    let process = cx.define_module("Process");
    cx.define_builtins(Clocks::METHODS);
    for &(name, clock) in CLOCKS {
        cx.init_constant(process, cx.intern(name), Value::fixnum(clock.into()));
    }
}

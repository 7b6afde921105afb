//! Time, which is written in Ruby on the system's clock and zones, and on `strftime`.

use std::cell::RefCell;
use std::ffi::{CStr, OsString};

use lazuli_interp::{Array, Core, Cx, Encoding, Extension, IntoValue, Result, Str, Trace, Value, methods, raise};
use lazuli_text::{ErrorClass, strftime};

use super::host::{self, Grant};
use super::{clock, errno};

unsafe extern "C" {
    fn tzset();
}

/// The value of `TZ` when the zone was last loaded, which is slow.
#[derive(Default, Trace)]
struct LoadedZone(#[trace(unsafe_skip)] RefCell<Option<Option<OsString>>>);

impl Extension for LoadedZone {}

#[methods("Time")]
impl Primitives {
    #[method(primitive)]
    fn clock(cx: &mut Cx, _: Value) -> Result<i64> {
        clock::nanoseconds(cx, libc::clock_gettime, libc::CLOCK_REALTIME)
    }

    /// The local zone at that moment: its offset, whether it saves daylight, and its abbreviation.
    #[method(primitive)]
    fn local_zone(cx: &mut Cx, _: Value, seconds: i64) -> Result<Array> {
        host::require(cx, Grant::Clock)?;
        let setting = std::env::var_os("TZ");
        let is_stale = cx.state::<LoadedZone>().0.replace(Some(setting.clone())) != Some(setting);
        // SAFETY: all zeros is a valid `tm`, and the abbreviation is copied before the zone can change.
        let (time, name) = unsafe {
            if is_stale {
                tzset();
            }
            let mut time: libc::tm = std::mem::zeroed();
            libc::localtime_r(&seconds, &mut time);
            (time, time.tm_zone.as_ref().map_or(&b""[..], |name| CStr::from_ptr(name).to_bytes()))
        };
        let name = cx.string_in(name, Encoding::US_ASCII).value();
        Ok(cx.array(&[time.tm_gmtoff.into_value(cx), Value::bool(time.tm_isdst > 0), name]))
    }

    /// `fields` goes from year to second, then has the fraction's numerator and denominator, and the offset.
    #[method(primitive)]
    fn render(cx: &mut Cx, _: Value, format: Str, fields: Array, is_utc: bool, zone: Str) -> Result<Str> {
        if !format.encoding().is_ascii_compatible() {
            raise!(cx, ArgumentError, "format should have ASCII compatible encoding");
        }
        let fields = fields.iter().map(|field| cx.to_i64(field)).collect::<Result<smallvec::SmallVec<[_; 9]>>>()?;
        let [year, month, day, hour, minute, second, numerator, denominator, offset] = fields[..] else {
            raise!(cx, TypeError, "uninitialized Time");
        };
        let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|field| field as u8);
        let (subsecond, utc_offset) = ((numerator as u64, denominator as u64), offset as i32);
        let (pattern, zone) = (format.snapshot(cx), &*zone.snapshot(cx));
        let time = strftime::Time { year, month, day, hour, minute, second, subsecond, utc_offset, is_utc, zone };
        let (mut text, mut room) = (Vec::with_capacity(64), Ok(()));
        let mut has_room_for = |bytes| {
            room = cx.check_halt().and_then(|()| cx.check_allocation(bytes));
            room.is_ok()
        };
        let outcome = strftime::strftime(&pattern, &time, &mut has_room_for, &mut text);
        room?;
        match outcome.map_err(|failure| failure.class) {
            Ok(()) => cx.check_allocation(text.len()).map(|()| cx.string_in(&text, format.encoding())),
            Err(ErrorClass::Range) => Err(errno::error(cx, libc::ERANGE, &format!(" - {}", format.lossy()))),
            Err(ErrorClass::NoMemory) => Err(cx.out_of_memory()),
            Err(_) => raise!(cx, ArgumentError, "invalid format: {}", format.lossy()),
        }
    }
}

pub fn define(cx: &Cx) {
    cx.declare_fields(Core::Time, &["seconds", "nanoseconds", "offset", "zone", "kind", "is_dst"]);
    cx.define_builtins(Primitives::METHODS);
}

//! The local time zone: the system's, or the one that a host has given its VM.
//!
//! Asking the C library is slow, and a program's moments tend to lie close together. So the answer is kept for a span of
//! some hours, once both ends of the span have given it. No zone has ever changed its clocks and back within one.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{CStr, OsString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lazuli_interp::{Cx, Encoding, Extension, Result, Trace, Value};

use crate::system::host::{self, Grant};

unsafe extern "C" {
    fn tzset();
}

/// Counts the changes that scripts make to the process's environment.
static ENVIRONMENT_VERSION: AtomicU64 = AtomicU64::new(1);

pub fn note_environment_change() {
    ENVIRONMENT_VERSION.fetch_add(1, Relaxed);
}

/// A span has 2^16 seconds, or 18 hours.
const SPAN_BITS: u32 = 16;

/// The local zone at one moment.
#[derive(Clone, Copy, Default, PartialEq, Trace)]
pub struct LocalZone {
    /// Seconds east of UTC.
    pub offset: i64,
    pub is_dst: bool,
    /// The abbreviation, a frozen String.
    pub name: Value,
}

#[derive(Default, Trace)]
struct Known {
    #[trace(unsafe_skip)]
    own: OnceCell<OwnZone>,
    /// The value of `TZ` when the zone was last loaded.
    #[trace(unsafe_skip)]
    setting: RefCell<Option<Option<OsString>>>,
    /// The version of the environment in which `setting` is known to hold, or 0. Only a VM that has the process to
    /// itself can know that, since a host may change the environment unseen.
    version: Cell<u64>,
    latest: Cell<LocalZone>,
    /// The span that `latest` was asked for, and whether it is known to hold for all of it.
    span: Cell<Option<(i64, bool)>>,
}

impl Extension for Known {}

/// A zone for one VM. The C library has only one for the whole process.
pub struct OwnZone(tz::TimeZone);

impl OwnZone {
    /// By its name in the system's database, or by a rule as in `TZ`.
    pub fn find(name: &str) -> Option<OwnZone> {
        // The name may come from a tenant, and must not lead to another file.
        let is_plain = !name.starts_with(['/', ':']) && !name.contains("..");
        match name {
            "UTC" => Some(OwnZone(tz::TimeZone::from_posix_tz("UTC0").ok()?)),
            _ if is_plain => tz::TimeZone::from_posix_tz(name).ok().map(OwnZone),
            _ => None,
        }
    }

    fn at(&self, seconds: i64) -> Option<&tz::LocalTimeType> {
        /// The calendar repeats after 400 years, and so does a rule.
        const CYCLE: i64 = 146_097 * 86_400;
        let folded = if seconds.unsigned_abs() > 2 * CYCLE as u64 {
            seconds.signum() * CYCLE + seconds % CYCLE
        } else {
            seconds
        };
        // A zone with no rule stays as its last change has left it.
        let zone = self.0.as_ref();
        let last = || zone.local_time_types().get(zone.transitions().last()?.local_time_type_index());
        self.0.find_local_time_type(folded).ok().or_else(last)
    }
}

pub fn use_zone(cx: &Cx, zone: OwnZone) {
    _ = cx.state::<Known>().own.set(zone);
}

/// Loads the zone again if `TZ` has changed.
#[inline]
fn refresh(cx: &mut Cx) -> Result<()> {
    if cx.state::<Known>().version.get() == ENVIRONMENT_VERSION.load(Relaxed) { Ok(()) } else { read_setting(cx) }
}

fn read_setting(cx: &mut Cx) -> Result<()> {
    host::require(cx, Grant::Clock)?;
    if cx.state::<Known>().own.get().is_some() {
        return Ok(());
    }
    let (known, setting) = (cx.state::<Known>(), Some(std::env::var_os("TZ")));
    if host::is_granted(cx, Grant::WholeProcess) {
        known.version.set(ENVIRONMENT_VERSION.load(Relaxed));
    }
    if *known.setting.borrow() != setting {
        known.setting.replace(setting);
        known.span.set(None);
        // SAFETY: it has no preconditions.
        unsafe { tzset() };
    }
    Ok(())
}

/// It has the name of `previous` if that reads the same.
fn ask_system(cx: &Cx, seconds: i64, previous: LocalZone) -> LocalZone {
    let (offset, is_dst, name) = match cx.state::<Known>().own.get().and_then(|zone| zone.at(seconds)) {
        Some(own) => (own.ut_offset().into(), own.is_dst(), own.time_zone_designation().as_bytes()),
        // SAFETY: all zeros is a valid `tm`, and the abbreviation is copied before the zone can change.
        None => unsafe {
            let mut time: libc::tm = std::mem::zeroed();
            libc::localtime_r(&seconds, &mut time);
            let name = time.tm_zone.as_ref().map_or(&b""[..], |name| CStr::from_ptr(name).to_bytes());
            (time.tm_gmtoff, time.tm_isdst > 0, name)
        },
    };
    let same = previous.name.as_str().filter(|it| it.as_bytes(cx) == name);
    let name = same.unwrap_or_else(|| cx.string_in(name, Encoding::US_ASCII)).value().freeze();
    LocalZone { offset, is_dst, name }
}

fn look_up(cx: &Cx, seconds: i64) -> LocalZone {
    let (known, span) = (cx.state::<Known>(), seconds >> SPAN_BITS);
    if known.span.get() == Some((span, true)) {
        return known.latest.get();
    }
    let zone = ask_system(cx, seconds, known.latest.get());
    // The ends are looked at only when a span comes up twice, so scattered moments cost one question each.
    let ends = [span << SPAN_BITS, ((span + 1) << SPAN_BITS) - 1];
    let is_uniform = known.span.get() == Some((span, false)) && ends.iter().all(|&it| ask_system(cx, it, zone) == zone);
    known.latest.set(zone);
    known.span.set(Some((span, is_uniform)));
    zone
}

/// The local zone at that many seconds from the epoch.
pub fn local_zone(cx: &mut Cx, seconds: i64) -> Result<LocalZone> {
    refresh(cx)?;
    Ok(look_up(cx, seconds))
}

/// The offset at which local clocks show `wall` seconds. Around a change of the clocks, a reading may come twice, and
/// then `is_dst` chooses the first, or not at all.
pub fn offset_for_reading(cx: &mut Cx, wall: i64, is_dst: bool) -> Result<i64> {
    refresh(cx)?;
    let offset_at = |seconds| ask_system(cx, seconds, cx.state::<Known>().latest.get()).offset;
    let (before, after) = (offset_at(wall - 86_400), offset_at(wall + 86_400));
    if before == after {
        return Ok(before);
    }
    let candidates = if is_dst { [before, after] } else { [after, before] };
    Ok(candidates.into_iter().find(|&offset| offset_at(wall - offset) == offset).unwrap_or(before))
}

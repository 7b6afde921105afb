//! Fibers, threads and what they synchronize with.

use std::time::Duration;

use lazuli_interp::{Cx, Result, Value};

pub fn has_other_threads(_: &Cx) -> bool {
    false
}

pub fn interval(cx: &mut Cx, seconds: Value) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(cx.to_f64(seconds)?).unwrap_or_default())
}

pub fn wait_for_descriptors(_: &mut Cx, wanted: &mut [libc::pollfd], timeout: Option<Duration>) -> Result<bool> {
    // SAFETY: the slice is as long as is claimed.
    Ok(unsafe { libc::poll(wanted.as_mut_ptr(), wanted.len() as _, timeout.map_or(-1, |it| it.as_millis() as _)) } != 0)
}

pub fn define(_cx: &mut Cx) {}
pub fn descriptor_closed(_: &Cx, _: i32) {}

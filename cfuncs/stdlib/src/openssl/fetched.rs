//! The algorithms that have been found by name. OpenSSL takes longer to find one than to use it on a short message.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::sync::Arc;

use lazuli_interp::{Cx, Extension, Result, Trace};

/// A name can be spelled in many ways.
const MOST_KEPT: usize = 256;

/// Providers are never unloaded, so what has been found stays good.
#[derive(Trace)]
struct Fetched<T>(#[trace(unsafe_skip)] RefCell<HashMap<CString, Arc<T>>>);

impl<T> Default for Fetched<T> {
    fn default() -> Self {
        Fetched(RefCell::default())
    }
}

impl<T: 'static> Extension for Fetched<T> {}

pub fn once<T: 'static>(cx: &mut Cx, name: &CStr, fetch: impl FnOnce(&mut Cx) -> Result<T>) -> Result<Arc<T>> {
    let known = &cx.state::<Fetched<T>>().0;
    if let Some(found) = known.borrow().get(name) {
        return Ok(found.clone());
    }
    let found = Arc::new(fetch(cx)?);
    if known.borrow().len() < MOST_KEPT {
        known.borrow_mut().insert(name.into(), found.clone());
    }
    Ok(found)
}

//! The Rust side of each function of the API: it converts the arguments that the C wrapper passes on.

// The build script writes these from the declarations, without a look at what each one needs.
#![allow(unused, unsafe_op_in_unsafe_fn, non_snake_case, improper_ctypes_definitions, clippy::all)]

use std::mem::MaybeUninit;

use lazuli_interp::FromValue;
use libc::{timespec, timeval};

use crate::api::class::AllocatorFunction;
use crate::api::io::{IoEncodings, OpenFile};
use crate::api::range::Sequence;
use crate::api::types::Type;
use crate::convert::{self, FromRuby, ToRuby};
use crate::library::owner;
use crate::prelude::*;
use crate::wrapped::{DataType, Wrapped};

/// Runs a function that may raise. Its wrapper reads no result if it `has_failed`.
///
/// # Safety
/// C code that the VM has entered must be calling, on the VM's thread.
#[inline(always)]
unsafe fn guarded<T>(has_failed: &mut bool, work: impl FnOnce(&mut Cx) -> Result<T>) -> MaybeUninit<T> {
    let mut result = MaybeUninit::uninit();
    let outcome = (*owner()).run_contained(None, |cx| {
        result.write(work(cx)?);
        Ok(Value::NIL)
    });
    *has_failed = outcome == Value::THROWN;
    result
}

include!(concat!(env!("OUT_DIR"), "/shims.rs"));

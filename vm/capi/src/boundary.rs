//! C's pointers as Rust's types.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::errors::{Failure, Outcome, Status};

/// A `const char *` that is null, or ends in a NUL and lasts for the call. Only C makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn read(&self) -> Outcome<&str> {
        if self.0.is_null() {
            return Err(Failure::null());
        }
        // SAFETY: the caller's promise.
        unsafe { CStr::from_ptr(self.0) }.to_str().map_err(|_| Failure::new(Status::INVALID, "a text is not UTF-8"))
    }
}

/// A pointer that is null, or has as many items as the caller says.
#[repr(transparent)]
pub struct Items<T>(*const T);

impl<T> Items<T> {
    pub const NULL: Items<T> = Items(std::ptr::null());

    pub fn read(&self, count: usize) -> Outcome<&[T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(Failure::null()),
            // SAFETY: the caller's promise.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

/// Where a result goes, if the caller wants it. It may be where an argument is, so it is no reference.
#[repr(transparent)]
pub struct Out<T>(*mut MaybeUninit<T>);

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn write(self, result: T) {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_mut() }.map(|place| place.write(result));
    }
}

//! C's pointers as Rust's types.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::errors::{Failure, Outcome, Status};

/// A `const char *` that is null, or ends in a NUL and lasts for the call. Only C makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Text = Text(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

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

/// A pointer that is null, or to a struct that starts with its size and has grown from version to version.
#[repr(transparent)]
pub struct Versioned<T>(*const T);

impl<T> Versioned<T> {
    /// A copy in which the fields that the caller does not know are zero. `sizes` are those that it has had.
    ///
    /// # Safety
    /// All zeros must be a value of each field, and none of `sizes` may be more than that of `T`.
    pub unsafe fn read(&self, sizes: &[usize]) -> Result<Option<T>, Status> {
        // SAFETY: the promise of the caller in C.
        let Some(&size) = (unsafe { self.0.cast::<usize>().as_ref() }) else { return Ok(None) };
        if !sizes.contains(&size) {
            return Err(Status::INVALID);
        }
        let mut whole = MaybeUninit::<T>::zeroed();
        // SAFETY: both have that many bytes, and each field is either the caller's or zero.
        unsafe {
            whole.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(self.0.cast(), size);
            Ok(Some(whole.assume_init()))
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

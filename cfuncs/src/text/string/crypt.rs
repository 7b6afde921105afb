//! `String#crypt`. The system's library is loaded on first use, so that nothing else depends on it.

use std::ffi::{CStr, CString, c_char};

use lazuli_interp::{Cx, Encoding, Result, Str, methods, raise};

use crate::base::grants::{self, Grant};
use crate::text::checks::check_ascii_compatible;

type Function = unsafe extern "C" fn(*const c_char, *const c_char, *mut u8) -> *const c_char;

/// More than the `struct crypt_data` of any C library.
const SCRATCH_BYTES: usize = 256 * 1024;

fn load() -> Option<Function> {
    // SAFETY: the names end in NUL, the library is never unloaded, and `crypt_r` has this signature.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        let address = libc::dlsym(library, c"crypt_r".as_ptr());
        (!address.is_null()).then(|| std::mem::transmute::<*mut libc::c_void, Function>(address))
    }
}

#[methods("String")]
impl Crypt {
    #[method]
    fn crypt(cx: &mut Cx, this: Str, salt: Str) -> Result<Str> {
        check_ascii_compatible(cx, this)?;
        check_ascii_compatible(cx, salt)?;
        let salt =
            CString::new(salt.as_bytes(cx).split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
        if salt.count_bytes() < 2 {
            raise!(cx, ArgumentError, "salt too short (need >=2 bytes)");
        }
        let Ok(key) = CString::new(this.as_bytes(cx)) else { raise!(cx, ArgumentError, "string contains null byte") };
        // Nothing can interrupt it, and the salt says how long it takes.
        grants::require(cx, Grant::WholeProcess)?;
        let Some(crypt) = load() else { return cx.not_implemented("String#crypt without libcrypt") };
        let mut scratch = vec![0; SCRATCH_BYTES];
        // SAFETY: both strings end in NUL, and so does a result, which lies in the zeroed scratch space.
        let hashed =
            unsafe { crypt(key.as_ptr(), salt.as_ptr(), scratch.as_mut_ptr()).as_ref().map(|it| CStr::from_ptr(it)) };
        let Some(hashed) = hashed else { raise!(cx, ArgumentError, "invalid salt") };
        Ok(cx.string_in(hashed.to_bytes(), Encoding::BINARY))
    }
}

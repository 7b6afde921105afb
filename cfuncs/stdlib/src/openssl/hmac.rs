//! A running HMAC. The `openssl` crate makes one through a key object, which takes ten times as long to set up.

use std::ptr::{NonNull, null_mut};

use foreign_types::ForeignTypeRef;
use openssl::error::ErrorStack;
use openssl::md::MdRef;

use super::{Outcome, check, ffi};

pub struct Hmac(NonNull<ffi::HMAC_CTX>);

impl Hmac {
    fn allocate() -> Outcome<Hmac> {
        // SAFETY: the call takes nothing.
        Ok(Hmac(NonNull::new(unsafe { ffi::HMAC_CTX_new() }).ok_or_else(ErrorStack::get)?))
    }

    pub fn new(digest: &MdRef, key: &[u8]) -> Outcome<Hmac> {
        let (hmac, len) = (Hmac::allocate()?, key.len().try_into().map_err(|_| ErrorStack::get())?);
        // SAFETY: the context keeps the digest alive, and copies the key.
        check(unsafe { ffi::HMAC_Init_ex(hmac.0.as_ptr(), key.as_ptr().cast(), len, digest.as_ptr(), null_mut()) })?;
        Ok(hmac)
    }

    pub fn copy(&self) -> Outcome<Hmac> {
        let copy = Hmac::allocate()?;
        // SAFETY: both contexts are alive.
        check(unsafe { ffi::HMAC_CTX_copy(copy.0.as_ptr(), self.0.as_ptr()) })?;
        Ok(copy)
    }

    pub fn update(&mut self, bytes: &[u8]) -> Outcome<()> {
        // SAFETY: the context is alive, and the bytes are only read.
        check(unsafe { ffi::HMAC_Update(self.0.as_ptr(), bytes.as_ptr(), bytes.len()) })
    }

    pub fn finish(self) -> Outcome<Vec<u8>> {
        let (mut room, mut len) = ([0; ffi::EVP_MAX_MD_SIZE as usize], 0);
        // SAFETY: there is room for any digest.
        check(unsafe { ffi::HMAC_Final(self.0.as_ptr(), room.as_mut_ptr(), &mut len) })?;
        Ok(room[..len as usize].to_vec())
    }
}

impl Drop for Hmac {
    fn drop(&mut self) {
        // SAFETY: the context is this one's alone.
        unsafe { ffi::HMAC_CTX_free(self.0.as_ptr()) };
    }
}

//! Signing, verifying, encrypting and agreeing on secrets.

use std::ffi::c_int;
use std::ptr::null_mut;

use foreign_types::ForeignType;
use lazuli_interp::{Cx, Gc, Result, Value, methods, raise};
use openssl::md_ctx::MdCtx;

use super::arguments::{Bytes, List, Maybe, Text};
use super::ffi::{self, Owned};
use super::hashing::Algorithm;
use super::keys::{ERROR, Key, configure};
use super::{attempt, check, raising, verdict};

type Start = unsafe extern "C" fn(*mut ffi::EVP_PKEY_CTX) -> c_int;
type Transform = unsafe extern "C" fn(*mut ffi::EVP_PKEY_CTX, *mut u8, *mut usize, *const u8, usize) -> c_int;

/// A context for signing or verifying a whole message, and the key's context that it owns.
fn for_message(
    cx: &mut Cx,
    key: &Key,
    signs: bool,
    digest: &Maybe<Algorithm>,
    options: &List<Text>,
) -> Result<(MdCtx, *mut ffi::EVP_PKEY_CTX)> {
    let start = if signs { ffi::EVP_DigestSignInit } else { ffi::EVP_DigestVerifyInit };
    let step = if signs { "EVP_DigestSignInit" } else { "EVP_DigestVerifyInit" };
    let (context, mut inner) = (raising(cx, ERROR, step, MdCtx::new())?, null_mut());
    // SAFETY: all are alive, and the inner context lives as long as the outer.
    unsafe {
        raising(
            cx,
            ERROR,
            step,
            check(start(context.as_ptr(), &mut inner, digest.as_ptr(), null_mut(), key.as_ptr())),
        )?;
        configure(cx, inner, options)?;
    }
    Ok((context, inner))
}

/// A context for an operation on a digest, or on a short text.
fn for_raw(
    cx: &mut Cx,
    key: &Key,
    (step, start): (&str, Start),
    digest: &Maybe<Algorithm>,
    options: &List<Text>,
) -> Result<Owned<ffi::EVP_PKEY_CTX>> {
    let context = raising(cx, ERROR, step, key.context())?;
    // SAFETY: the context and the digest are alive.
    unsafe {
        raising(cx, ERROR, step, check(start(context.as_ptr())))?;
        if digest.0.is_some() {
            raising(
                cx,
                ERROR,
                step,
                check(ffi::EVP_PKEY_CTX_set_signature_md(context.as_ptr(), digest.as_ptr().cast_mut())),
            )?;
        }
        configure(cx, context.as_ptr(), options)?;
    }
    Ok(context)
}

#[methods("Kernel")]
impl KeyOperations {
    #[method(primitive)]
    fn key_sign(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        digest: Maybe<Algorithm>,
        data: Bytes,
        options: List<Text>,
    ) -> Result<Bytes> {
        let (mut context, _) = for_message(cx, &key, true, &digest, &options)?;
        let mut signature = Vec::new();
        raising(cx, ERROR, "EVP_DigestSign", context.digest_sign_to_vec(&data, &mut signature))?;
        Ok(Bytes(signature))
    }

    /// The DER of the AlgorithmIdentifier for what `key_sign` makes.
    #[method(primitive)]
    fn key_signature_algorithm(cx: &mut Cx, _: Value, key: Gc<Key>, digest: Maybe<Algorithm>) -> Result<Bytes> {
        let (_outer, inner) = for_message(cx, &key, true, &digest, &List(Vec::new()))?;
        let mut room = [0u8; 256];
        // SAFETY: the room is as long as is claimed, the list has its end, and the context is alive.
        attempt(cx, ERROR, "digest and key type not supported", || unsafe {
            let wanted =
                ffi::OSSL_PARAM_construct_octet_string(c"algorithm-id".as_ptr(), room.as_mut_ptr().cast(), room.len());
            check(ffi::EVP_PKEY_CTX_get_params(inner, [wanted, ffi::OSSL_PARAM_construct_end()].as_mut_ptr()))?;
            // It is a sequence of under 128 bytes, so the second byte is its length.
            check(room[0] == 0x30 && room[1] < 0x80)?;
            Ok(Bytes(room[..2 + usize::from(room[1])].to_vec()))
        })
    }

    #[method(primitive)]
    fn key_verify(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        digest: Maybe<Algorithm>,
        signature: Bytes,
        data: Bytes,
        options: List<Text>,
    ) -> Result<bool> {
        let (context, _) = for_message(cx, &key, false, &digest, &options)?;
        // SAFETY: both buffers are as long as is claimed.
        let status = unsafe {
            ffi::EVP_DigestVerify(context.as_ptr(), signature.as_ptr(), signature.len(), data.as_ptr(), data.len())
        };
        raising(cx, ERROR, "EVP_DigestVerify", verdict(status))
    }

    #[method(primitive)]
    fn key_verify_raw(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        digest: Maybe<Algorithm>,
        signature: Bytes,
        data: Bytes,
        options: List<Text>,
    ) -> Result<bool> {
        let context = for_raw(cx, &key, ("EVP_PKEY_verify_init", ffi::EVP_PKEY_verify_init), &digest, &options)?;
        // SAFETY: both buffers are as long as is claimed.
        let status = unsafe {
            ffi::EVP_PKEY_verify(context.as_ptr(), signature.as_ptr(), signature.len(), data.as_ptr(), data.len())
        };
        raising(cx, ERROR, "EVP_PKEY_verify", verdict(status))
    }

    #[method(primitive)]
    fn key_transform(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        operation: Text,
        digest: Maybe<Algorithm>,
        data: Bytes,
        options: List<Text>,
    ) -> Result<Bytes> {
        let (start, run): (Start, Transform) = match operation.to_bytes() {
            b"sign" => (ffi::EVP_PKEY_sign_init, ffi::EVP_PKEY_sign),
            b"verify_recover" => (ffi::EVP_PKEY_verify_recover_init, ffi::EVP_PKEY_verify_recover),
            b"encrypt" => (ffi::EVP_PKEY_encrypt_init, ffi::EVP_PKEY_encrypt),
            b"decrypt" => (ffi::EVP_PKEY_decrypt_init, ffi::EVP_PKEY_decrypt),
            _ => raise!(cx, ArgumentError, "unknown operation: {operation}"),
        };
        let step = format!("EVP_PKEY_{operation}");
        let context = for_raw(cx, &key, (&step, start), &digest, &options)?;
        // SAFETY: both buffers are as long as is claimed.
        let result =
            ffi::measured(|room, length| unsafe { run(context.as_ptr(), room, length, data.as_ptr(), data.len()) });
        raising(cx, ERROR, &step, result)
    }

    #[method(primitive)]
    fn key_derive(cx: &mut Cx, _: Value, key: Gc<Key>, peer: Gc<Key>) -> Result<Bytes> {
        // SAFETY: the context and the peer are alive, and the room is as long as is claimed.
        attempt(cx, ERROR, "EVP_PKEY_derive", || unsafe {
            let context = key.context()?;
            check(ffi::EVP_PKEY_derive_init(context.as_ptr()))?;
            check(ffi::EVP_PKEY_derive_set_peer(context.as_ptr(), peer.as_ptr()))?;
            ffi::measured(|room, length| ffi::EVP_PKEY_derive(context.as_ptr(), room, length))
        })
    }
}

//! Digests, HMACs, key derivation and random bytes.

use std::ptr::null_mut;
use std::sync::Arc;

use foreign_types::ForeignType;
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Cx, FromValue, Mutable, Native, Result, Str, Trace, Value, methods, raise};
use openssl::md::Md;
use openssl::md_ctx::MdCtx;
use openssl::nid::Nid;
use openssl::pkey::Id;
use openssl::pkey_ctx::PkeyCtx;

use super::arguments::{Bytes, Int, Length, List, Maybe, Text};
use super::hmac::Hmac;
use super::{Outcome, attempt, check, fetched, ffi, mutable_handle, raising};

const ERROR: &str = "Digest::DigestError";
const KDF_ERROR: &str = "KDF::KDFError";

/// A digest, by any of its names.
pub struct Algorithm(pub Arc<Md>);

fn fetch(cx: &mut Cx, name: &Text) -> Result<Md> {
    // Providers do not know the older aliases, such as `RSA-SHA256`.
    // SAFETY: both names end in nulls.
    let usual = unsafe {
        let known = ffi::EVP_get_digestbyname(name.as_ptr());
        if known.is_null() { None } else { ffi::text(ffi::EVP_MD_get0_name(known)) }
    };
    let found = Md::fetch(None, &usual.unwrap_or_else(|| name.to_ascii()), None);
    raising(cx, ERROR, &format!("unsupported digest algorithm: {name}"), found)
}

impl FromValue for Algorithm {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Algorithm> {
        let name = Text::from_value(cx, value)?;
        fetched::once(cx, &name, |cx| fetch(cx, &name)).map(Algorithm)
    }
}

impl Maybe<Algorithm> {
    pub fn as_ptr(&self) -> *const ffi::EVP_MD {
        self.0.as_ref().map_or(null_mut(), |algorithm| algorithm.0.as_ptr())
    }
}

/// A running digest or HMAC.
#[derive(Trace)]
enum Hasher {
    Plain(#[trace(unsafe_skip)] MdCtx),
    Keyed(#[trace(unsafe_skip)] Hmac),
}

impl Native for Hasher {
    fn external_bytes(&self) -> usize {
        512
    }
}

impl Hasher {
    fn start(digest: &Md, key: Option<&[u8]>) -> Outcome<Hasher> {
        if let Some(key) = key {
            return Hmac::new(digest, key).map(Hasher::Keyed);
        }
        let mut context = MdCtx::new()?;
        context.digest_init(digest)?;
        Ok(Hasher::Plain(context))
    }

    fn update(&mut self, bytes: &[u8]) -> Outcome<()> {
        match self {
            Hasher::Plain(context) => Ok(context.digest_update(bytes)?),
            Hasher::Keyed(hmac) => hmac.update(bytes),
        }
    }

    fn copy(&self) -> Outcome<Hasher> {
        let original = match self {
            Hasher::Plain(context) => context,
            Hasher::Keyed(hmac) => return hmac.copy().map(Hasher::Keyed),
        };
        let context = MdCtx::new()?;
        // SAFETY: both contexts are alive.
        check(unsafe { ffi::EVP_MD_CTX_copy_ex(context.as_ptr(), original.as_ptr()) })?;
        Ok(Hasher::Plain(context))
    }

    fn finish(self) -> Outcome<Bytes> {
        let mut context = match self {
            Hasher::Plain(context) => context,
            Hasher::Keyed(hmac) => return hmac.finish().map(Bytes),
        };
        let mut room = vec![0; context.size()];
        let length = context.digest_final(&mut room)?;
        room.truncate(length);
        Ok(Bytes(room))
    }
}

/// Derives a key. Unless that is brief, it runs in the background, so that other threads and time limits go on.
fn derive(
    cx: &mut Cx,
    step: &str,
    (length, is_brief): (usize, bool),
    fill: impl FnOnce(&mut [u8]) -> Outcome<()> + Send + 'static,
) -> Result<Bytes> {
    let work = move || {
        let mut key = vec![0; length];
        if length > 0 {
            fill(&mut key)?;
        }
        Ok(Bytes(key))
    };
    let outcome = if is_brief { work() } else { host::in_background(cx, Grant::Clock, work)? };
    raising(cx, KDF_ERROR, step, outcome)
}

#[methods("Kernel")]
impl Hashes {
    #[method(primitive)]
    fn digest_names(_: &Cx, _: Value) -> Vec<String> {
        ffi::algorithm_names(1)
    }

    /// Its name, and the lengths of a digest and of a block.
    #[method(primitive)]
    fn digest_facts(_: &mut Cx, _: Value, algorithm: Algorithm) -> (Option<String>, (usize, usize)) {
        let Algorithm(digest) = algorithm;
        let name = match digest.type_() {
            // SAFETY: the name ends in a null.
            Nid::UNDEF => unsafe { ffi::text(ffi::EVP_MD_get0_name(digest.as_ptr())) },
            nid => nid.short_name().ok().map(str::to_owned),
        };
        (name, (digest.size(), digest.block_size()))
    }

    /// With a key, it is an HMAC.
    #[method(primitive)]
    fn digest_start(cx: &mut Cx, _: Value, algorithm: Algorithm, key: Maybe<Bytes>) -> Result<Mutable<Hasher>> {
        let hasher = attempt(cx, if key.0.is_some() { "HMACError" } else { ERROR }, "EVP_DigestInit", || {
            Hasher::start(&algorithm.0, key.0.as_ref().map(|key| &key[..]))
        })?;
        Ok(mutable_handle(cx, hasher))
    }

    #[method(primitive)]
    fn digest_update(cx: &mut Cx, _: Value, hasher: Mutable<Hasher>, text: Str) -> Result<()> {
        let (hasher, bytes) = hasher.write_with(cx, text);
        let outcome = hasher.update(bytes);
        raising(cx, ERROR, "EVP_DigestUpdate", outcome)
    }

    /// An HMAC in one step, which leaves nothing for the collector to free.
    #[method(primitive)]
    fn digest_keyed(cx: &mut Cx, _: Value, key: Bytes, algorithm: Algorithm, text: Str) -> Result<Bytes> {
        let digest = Hasher::start(&algorithm.0, Some(&key)).and_then(|mut hasher| {
            hasher.update(text.as_bytes(cx))?;
            hasher.finish()
        });
        raising(cx, "HMACError", "HMAC", digest)
    }

    #[method(primitive)]
    fn digest_copy(cx: &mut Cx, _: Value, hasher: Mutable<Hasher>) -> Result<Mutable<Hasher>> {
        let copy = hasher.read(cx).copy();
        raising(cx, ERROR, "EVP_MD_CTX_copy", copy).map(|copy| mutable_handle(cx, copy))
    }

    /// The digest of what it has been given so far.
    #[method(primitive)]
    fn digest_value(cx: &mut Cx, _: Value, hasher: Mutable<Hasher>) -> Result<Bytes> {
        let digest = hasher.read(cx).copy().and_then(Hasher::finish);
        raising(cx, ERROR, "EVP_DigestFinal_ex", digest)
    }

    #[method(primitive)]
    fn kdf_pbkdf2(
        cx: &mut Cx,
        _: Value,
        secret: Bytes,
        salt: Bytes,
        rounds: Int,
        length: Length,
        digest: Algorithm,
    ) -> Result<Bytes> {
        let is_brief = i64::from(rounds.0) * length.0 as i64 <= 100_000;
        derive(cx, "PKCS5_PBKDF2_HMAC", (length.0, is_brief), move |key| {
            let (start, digest) = (secret.as_ptr().cast(), digest.0);
            // SAFETY: each buffer is as long as is claimed.
            check(unsafe {
                ffi::PKCS5_PBKDF2_HMAC(
                    start,
                    secret.length(),
                    salt.as_ptr(),
                    salt.length(),
                    rounds.0,
                    digest.as_ptr(),
                    key.len() as _,
                    key.as_mut_ptr(),
                )
            })
        })
    }

    /// `costs` has N, r and p.
    #[method(primitive)]
    fn kdf_scrypt(
        cx: &mut Cx,
        _: Value,
        secret: Bytes,
        salt: Bytes,
        costs: List<i64>,
        length: Length,
    ) -> Result<Bytes> {
        let &[rounds, block, lanes] = &costs.0[..] else { raise!(cx, ArgumentError, "scrypt has three costs") };
        if rounds > 0 && block > 0 && lanes > 0 {
            cx.check_allocation(rounds.saturating_add(lanes).saturating_mul(block).saturating_mul(128) as usize)?;
        }
        derive(cx, "EVP_PBE_scrypt", (length.0, false), move |key| {
            openssl::pkcs5::scrypt(&secret, &salt, rounds as u64, block as u64, lanes as u64, u64::MAX, key)
        })
    }

    #[method(primitive)]
    fn kdf_hkdf(
        cx: &mut Cx,
        _: Value,
        secret: Bytes,
        salt: Bytes,
        info: Bytes,
        length: Length,
        digest: Algorithm,
    ) -> Result<Bytes> {
        derive(cx, "EVP_PKEY_derive", (length.0, true), move |key| {
            let mut context = PkeyCtx::new_id(Id::HKDF)?;
            context.derive_init()?;
            context.set_hkdf_md(&digest.0)?;
            context.set_hkdf_salt(&salt)?;
            context.set_hkdf_key(&secret)?;
            context.add_hkdf_info(&info)?;
            context.derive(Some(key)).map(drop)
        })
    }

    #[method(primitive)]
    fn ssl_random(cx: &mut Cx, _: Value, length: Length) -> Result<Bytes> {
        let mut bytes = vec![0; length.0];
        raising(cx, "Random::RandomError", "RAND_bytes", openssl::rand::rand_bytes(&mut bytes))?;
        Ok(Bytes(bytes))
    }

    /// The bytes are credited with no entropy, since other VMs draw on the same generator.
    #[method(primitive)]
    fn ssl_stir(_: &mut Cx, _: Value, bytes: Bytes) {
        // SAFETY: the bytes are as long as is claimed.
        unsafe { ffi::RAND_add(bytes.as_ptr().cast(), bytes.length(), 0.0) }
    }

    /// It takes the same time wherever they differ.
    #[method(primitive)]
    fn ssl_compare(cx: &mut Cx, _: Value, one: Str, other: Str) -> Result<bool> {
        if one.len() != other.len() {
            raise!(cx, ArgumentError, "inputs must be of equal length");
        }
        Ok(openssl::memcmp::eq(one.as_bytes(cx), other.as_bytes(cx)))
    }
}

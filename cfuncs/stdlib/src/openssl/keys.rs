//! Making, reading and writing keys. A key never changes once it is made.

use std::ffi::c_int;
use std::ptr::{null, null_mut};

use foreign_types::ForeignType;
use lazuli_interp::{Block, Cx, FromValue, Gc, Native, Result, Trace, Value, methods};
use openssl::bn::BigNum;
use openssl::pkey::{PKey, Private};

use super::arguments::{Big, Bytes, Int, List, Maybe, Text};
use super::callback::Caller;
use super::ffi::{self, Owned};
use super::{Outcome, attempt, check, handle, raising, verdict};

pub const ERROR: &str = "PKey::PKeyError";

/// It may lack its private part, or be only parameters. OpenSSL checks that where it matters.
#[derive(Trace)]
pub struct Key(#[trace(unsafe_skip)] pub PKey<Private>);

impl Native for Key {
    fn external_bytes(&self) -> usize {
        4096
    }
}

impl Key {
    /// # Safety
    /// `key` must be null, or a reference that is the caller's to give up.
    pub unsafe fn adopt(key: *mut ffi::EVP_PKEY) -> Outcome<Key> {
        // SAFETY: the caller's promise.
        ffi::non_null(key).map(|key| Key(unsafe { PKey::from_ptr(key.as_ptr()) }))
    }

    pub fn as_ptr(&self) -> *mut ffi::EVP_PKEY {
        self.0.as_ptr()
    }

    pub fn context(&self) -> Outcome<Owned<ffi::EVP_PKEY_CTX>> {
        // SAFETY: the context is new, and has its own reference to the key.
        unsafe { Owned::new(ffi::EVP_PKEY_CTX_new(self.as_ptr(), null_mut()), ffi::EVP_PKEY_CTX_free) }
    }
}

/// Applies options such as `rsa_padding_mode`. `options` has each name followed by its value.
///
/// # Safety
/// The context must be alive.
pub unsafe fn configure(cx: &mut Cx, context: *mut ffi::EVP_PKEY_CTX, options: &List<Text>) -> Result<()> {
    for option in options.0.chunks_exact(2) {
        let (name, value) = (&option[0], &option[1]);
        // SAFETY: the caller's promise, and both texts end in nulls.
        let status = unsafe { ffi::EVP_PKEY_CTX_ctrl_str(context, name.as_ptr(), value.as_ptr()) };
        raising(cx, ERROR, &format!("EVP_PKEY_CTX_ctrl_str(ctx, \"{name}\", \"{value}\")"), check(status))?;
    }
    Ok(())
}

unsafe extern "C" fn report_progress(context: *mut ffi::EVP_PKEY_CTX) -> c_int {
    // SAFETY: `key_generate` has given the context its caller.
    let (caller, progress) = unsafe {
        let progress = [0, 1].map(|index| Value::fixnum(ffi::EVP_PKEY_CTX_get_keygen_info(context, index).into()));
        (Caller::at(ffi::EVP_PKEY_CTX_get_app_data(context)), progress)
    };
    caller.and_then(|caller| caller.ask(&progress)).is_some().into()
}

#[methods("Kernel")]
impl Keys {
    /// `model` is the name of an algorithm, or a key that has the parameters. The block is told of progress.
    #[method(primitive)]
    fn key_generate(
        cx: &mut Cx,
        _: Value,
        model: Value,
        options: List<Text>,
        only_parameters: bool,
        block: Option<Block>,
    ) -> Result<Gc<Key>> {
        let context = match model.downcast::<Key>() {
            Some(key) => raising(cx, ERROR, "EVP_PKEY_CTX_new", key.context())?,
            None => {
                let name = Text::from_value(cx, model)?;
                // SAFETY: the name ends in a null, and the context is new.
                attempt(cx, ERROR, &format!("algorithm {name} not found"), || unsafe {
                    Owned::new(
                        ffi::EVP_PKEY_CTX_new_from_name(null_mut(), name.as_ptr(), null()),
                        ffi::EVP_PKEY_CTX_free,
                    )
                })?
            }
        };
        let (step, start): (_, unsafe extern "C" fn(_) -> _) = match only_parameters {
            true => ("EVP_PKEY_paramgen", ffi::EVP_PKEY_paramgen_init),
            false => ("EVP_PKEY_keygen", ffi::EVP_PKEY_keygen_init),
        };
        // SAFETY: the context is alive, and is not used once its caller has gone.
        let key = unsafe {
            raising(cx, ERROR, step, check(start(context.as_ptr())))?;
            configure(cx, context.as_ptr(), &options)?;
            Caller::lend(cx, block, |caller| {
                let mut key = null_mut();
                ffi::EVP_PKEY_CTX_set_app_data(context.as_ptr(), caller);
                ffi::EVP_PKEY_CTX_set_cb(context.as_ptr(), report_progress);
                check(ffi::EVP_PKEY_generate(context.as_ptr(), &mut key))?;
                Key::adopt(key)
            })?
        };
        raising(cx, ERROR, step, key).map(|key| handle(cx, key))
    }

    /// `format` is `PEM` or `DER`. `kind`, such as `RSA`, settles what an ambiguous structure is.
    #[method(primitive)]
    fn key_decode(
        cx: &mut Cx,
        _: Value,
        data: Bytes,
        format: Text,
        kind: Maybe<Text>,
        password: Bytes,
    ) -> Result<Option<Gc<Key>>> {
        const ANY_PARTS: c_int = 0;
        let mut key = null_mut();
        // SAFETY: `key` outlives the decoder, which writes a new key there. The lengths are as is claimed.
        let mut decode = || unsafe {
            let decoder = ffi::OSSL_DECODER_CTX_new_for_pkey(
                &raw mut key,
                format.as_ptr(),
                null(),
                kind.as_ptr(),
                ANY_PARTS,
                null_mut(),
                null(),
            );
            let decoder = Owned::new(decoder, ffi::OSSL_DECODER_CTX_free)?;
            check(ffi::OSSL_DECODER_CTX_set_passphrase(decoder.as_ptr(), password.as_ptr(), password.len()))?;
            check(ffi::OSSL_DECODER_from_data(decoder.as_ptr(), &mut data.as_ptr(), &mut data.len()))?;
            Key::adopt(key)
        };
        let found = decode().ok().map(|key| handle(cx, key));
        raising(cx, ERROR, "", Ok(found))
    }

    /// `form` has the format and the structure. `parts` is OpenSSL's selection. A cipher comes with a password.
    #[method(primitive)]
    fn key_encode(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        parts: Int,
        form: List<Maybe<Text>>,
        cipher: Maybe<Text>,
        password: Bytes,
    ) -> Result<Bytes> {
        let [format, structure] = [0, 1].map(|at| form.0.get(at).map_or(null(), Maybe::<Text>::as_ptr));
        // SAFETY: the encoder is new, each name is null or ends in one, and the password is as long as is claimed.
        attempt(cx, ERROR, "OSSL_ENCODER_to_bio", || unsafe {
            let encoder = ffi::OSSL_ENCODER_CTX_new_for_pkey(key.as_ptr(), parts.0, format, structure, null());
            let encoder = Owned::new(encoder, ffi::OSSL_ENCODER_CTX_free)?;
            if cipher.0.is_some() {
                check(ffi::OSSL_ENCODER_CTX_set_cipher(encoder.as_ptr(), cipher.as_ptr(), null()))?;
                check(ffi::OSSL_ENCODER_CTX_set_passphrase(encoder.as_ptr(), password.as_ptr(), password.len()))?;
            }
            ffi::written(|out| ffi::OSSL_ENCODER_to_bio(encoder.as_ptr(), out))
        })
    }

    #[method(primitive)]
    fn key_from_raw(cx: &mut Cx, _: Value, kind: Text, raw: Bytes, is_private: bool) -> Result<Gc<Key>> {
        let (step, make): (_, unsafe extern "C" fn(_, _, _, _, _) -> _) = match is_private {
            true => ("EVP_PKEY_new_raw_private_key_ex", ffi::EVP_PKEY_new_raw_private_key_ex),
            false => ("EVP_PKEY_new_raw_public_key_ex", ffi::EVP_PKEY_new_raw_public_key_ex),
        };
        // SAFETY: the bytes are as long as is claimed, and the key is new.
        let key = unsafe { Key::adopt(make(null_mut(), kind.as_ptr(), null(), raw.as_ptr(), raw.len())) };
        raising(cx, ERROR, step, key).map(|key| handle(cx, key))
    }

    #[method(primitive)]
    fn key_to_raw(cx: &mut Cx, _: Value, key: Gc<Key>, is_private: bool) -> Result<Bytes> {
        match is_private {
            true => raising(cx, ERROR, "EVP_PKEY_get_raw_private_key", key.0.raw_private_key().map(Bytes)),
            false => raising(cx, ERROR, "EVP_PKEY_get_raw_public_key", key.0.raw_public_key().map(Bytes)),
        }
    }

    /// The name of its algorithm, and the short name of that algorithm's OID if OpenSSL has one.
    #[method(primitive)]
    fn key_names(cx: &mut Cx, _: Value, key: Gc<Key>) -> Result<(Option<String>, Option<&'static str>)> {
        let id = key.0.id().as_raw();
        let oid = if id > 0 { openssl::nid::Nid::from_raw(id).short_name().ok() } else { None };
        // SAFETY: the key is alive.
        raising(cx, ERROR, "", Ok((unsafe { ffi::text(ffi::EVP_PKEY_get0_type_name(key.as_ptr())) }, oid)))
    }

    #[method(primitive)]
    fn key_number(cx: &mut Cx, _: Value, key: Gc<Key>, name: Text) -> Result<Option<Big>> {
        let mut number = null_mut();
        // SAFETY: the key is alive, and the number is new.
        let found = unsafe {
            (ffi::EVP_PKEY_get_bn_param(key.as_ptr(), name.as_ptr(), &mut number) > 0)
                .then(|| Big(BigNum::from_ptr(number)))
        };
        raising(cx, ERROR, "", Ok(found))
    }

    #[method(primitive)]
    fn key_octets(cx: &mut Cx, _: Value, key: Gc<Key>, name: Text) -> Result<Option<Bytes>> {
        // SAFETY: the room is as long as is claimed.
        let found = ffi::measured(|room, length| unsafe {
            ffi::EVP_PKEY_get_octet_string_param(key.as_ptr(), name.as_ptr(), room, *length, length)
        });
        raising(cx, ERROR, "", Ok(found.ok()))
    }

    /// Whether their public parts are the same.
    #[method(primitive)]
    fn key_equals(cx: &mut Cx, _: Value, one: Gc<Key>, other: Gc<Key>) -> Result<bool> {
        // SAFETY: both are alive.
        raising(cx, ERROR, "", Ok(unsafe { ffi::EVP_PKEY_eq(one.as_ptr(), other.as_ptr()) } == 1))
    }

    /// `part` is `parameters`, `public` or `pair`.
    #[method(primitive)]
    fn key_is_sound(cx: &mut Cx, _: Value, key: Gc<Key>, part: Text) -> Result<bool> {
        let inspect = match part.to_bytes() {
            b"parameters" => ffi::EVP_PKEY_param_check,
            b"public" => ffi::EVP_PKEY_public_check,
            _ => ffi::EVP_PKEY_check,
        };
        // SAFETY: the context is alive.
        attempt(cx, ERROR, "EVP_PKEY_check", || verdict(unsafe { inspect(key.context()?.as_ptr()) }))
    }
}

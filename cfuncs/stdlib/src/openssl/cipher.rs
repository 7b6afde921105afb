//! Symmetric ciphers. The calls are OpenSSL's own, since the `openssl` crate panics where they are made out of order.

use std::ffi::{c_int, c_ulong};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use foreign_types::ForeignType;
use lazuli_interp::{Cx, Mutable, Native, Result, Str, Trace, Value, methods, raise};
use openssl::cipher::Cipher;
use openssl::cipher_ctx::CipherCtx;
use openssl::nid::Nid;

use super::arguments::{Bytes, Int, Length, Maybe, Text};
use super::hashing::Algorithm;
use super::{Outcome, attempt, check, ffi, mutable_handle, raising};

const ERROR: &str = "Cipher::CipherError";
/// More than any cipher adds to its input: a block, or the padding and the check of a wrapped key.
const SLACK: usize = 2 * 32;
const KEEP_DIRECTION: c_int = -1;
const AEAD_FLAG: c_ulong = 0x20_0000;
const MODE_MASK: c_ulong = 0xf_0007;
const CBC_MODE: c_ulong = 2;
const CCM_MODE: c_ulong = 7;

/// Its context always has a cipher.
#[derive(Trace)]
struct Crypter {
    #[trace(unsafe_skip)]
    context: CipherCtx,
    has_key: bool,
}

impl Native for Crypter {
    fn external_bytes(&self) -> usize {
        1024
    }
}

pub fn find(cx: &mut Cx, name: &Text) -> Result<Arc<Cipher>> {
    super::fetched::once(cx, name, |cx| fetch(cx, name))
}

fn fetch(cx: &mut Cx, name: &Text) -> Result<Cipher> {
    // SAFETY: both names end in nulls.
    let usual = unsafe {
        let known = ffi::EVP_get_cipherbyname(name.as_ptr());
        if known.is_null() { None } else { ffi::text(ffi::EVP_CIPHER_get0_name(known)) }
    };
    let found = Cipher::fetch(None, &usual.unwrap_or_else(|| name.to_ascii()), None);
    raising(cx, ERROR, &format!("unsupported cipher algorithm: {name}"), found)
}

impl Crypter {
    fn cipher(&self) -> *const ffi::EVP_CIPHER {
        // SAFETY: the context is alive.
        unsafe { ffi::EVP_CIPHER_CTX_get0_cipher(self.context.as_ptr()) }
    }

    fn flags(&self) -> c_ulong {
        // SAFETY: the context keeps its cipher alive.
        unsafe { ffi::EVP_CIPHER_get_flags(self.cipher()) }
    }

    fn is_ccm(&self) -> bool {
        self.flags() & MODE_MASK == CCM_MODE
    }

    /// The stitched ciphers of TLS, such as CBC with an HMAC, have the flag too, but always write.
    fn takes_additional_data(&self) -> bool {
        self.flags() & AEAD_FLAG != 0 && self.flags() & MODE_MASK != CBC_MODE
    }

    /// A key or an IV that is too short is padded, so that OpenSSL reads nothing beyond it.
    fn set_up(&mut self, key: Option<&[u8]>, iv: Option<&[u8]>, direction: c_int) -> Outcome<()> {
        const LONGEST_IV: usize = 256;
        let padded = |bytes: &[u8], least: usize| [bytes, &vec![0; least.saturating_sub(bytes.len())]].concat();
        let key = key.map(|key| padded(key, self.context.key_length()));
        let iv = iv.map(|iv| padded(iv, self.context.iv_length().max(LONGEST_IV)));
        let [key_start, iv_start] = [&key, &iv].map(|it| it.as_ref().map_or(null(), Vec::as_ptr));
        // SAFETY: the key and the IV are as long as the context says.
        check(unsafe {
            ffi::EVP_CipherInit_ex(self.context.as_ptr(), null(), null_mut(), key_start, iv_start, direction)
        })?;
        self.has_key = key.is_some() || self.has_key && direction == KEEP_DIRECTION;
        Ok(())
    }

    fn update(&mut self, input: &[u8]) -> Outcome<Bytes> {
        let (mut output, mut filled) = (vec![0; input.len() + SLACK], 0);
        // CCM needs a call even for an empty message.
        for part in input.chunks(1 << 30).chain(input.is_empty().then_some(input)) {
            let (room, mut length) = (output[filled..].as_mut_ptr(), 0);
            // SAFETY: the room is longer than all the input that is left, by more than a cipher holds back or adds.
            check(unsafe {
                ffi::EVP_CipherUpdate(self.context.as_ptr(), room, &mut length, part.as_ptr(), part.len() as c_int)
            })?;
            filled += length as usize;
        }
        output.truncate(filled);
        Ok(Bytes(output))
    }

    fn control(&mut self, command: c_int, number: c_int, data: Option<&mut [u8]>) -> Outcome<()> {
        let (number, start) = data.map_or((number, null_mut()), |data| (data.len() as c_int, data.as_mut_ptr()));
        // SAFETY: the commands that are used here take a number, or a buffer and its length.
        check(unsafe { ffi::EVP_CIPHER_CTX_ctrl(self.context.as_ptr(), command, number, start.cast()) })
    }
}

fn edit<T>(
    cx: &mut Cx,
    crypter: Mutable<Crypter>,
    step: &str,
    work: impl FnOnce(&mut Crypter) -> Outcome<T>,
) -> Result<T> {
    let outcome = work(crypter.write(cx));
    raising(cx, ERROR, step, outcome)
}

fn require_key(cx: &mut Cx, crypter: Mutable<Crypter>) -> Result<()> {
    let has_key = crypter.read(cx).has_key;
    raising(cx, ERROR, "key not set", check(has_key))
}

#[methods("Kernel")]
impl Ciphers {
    #[method(primitive)]
    fn cipher_names(_: &Cx, _: Value) -> Vec<String> {
        ffi::algorithm_names(2)
    }

    #[method(primitive)]
    fn cipher_new(cx: &mut Cx, _: Value, name: Text) -> Result<Mutable<Crypter>> {
        let cipher = find(cx, &name)?;
        let context = attempt(cx, ERROR, "EVP_CipherInit_ex", || {
            let mut context = CipherCtx::new()?;
            context.set_flags(openssl::cipher_ctx::CipherCtxFlags::FLAG_WRAP_ALLOW);
            context.decrypt_init(Some(&cipher), None, None)?;
            Ok(context)
        })?;
        Ok(mutable_handle(cx, Crypter { context, has_key: false }))
    }

    #[method(primitive)]
    fn cipher_copy(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>) -> Result<Mutable<Crypter>> {
        let copy = edit(cx, crypter, "EVP_CIPHER_CTX_copy", |original| {
            let mut context = CipherCtx::new()?;
            context.copy(&original.context)?;
            Ok(Crypter { context, has_key: original.has_key })
        })?;
        Ok(mutable_handle(cx, copy))
    }

    /// Its name, and whether it authenticates.
    #[method(primitive)]
    fn cipher_facts(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>) -> (Option<String>, bool) {
        let cipher = crypter.read(cx).cipher();
        // SAFETY: the context keeps its cipher alive.
        unsafe {
            let name = match Nid::from_raw(ffi::EVP_CIPHER_get_nid(cipher)) {
                Nid::UNDEF => ffi::text(ffi::EVP_CIPHER_get0_name(cipher)),
                nid => nid.short_name().ok().map(str::to_owned),
            };
            (name, ffi::EVP_CIPHER_get_flags(cipher) & AEAD_FLAG != 0)
        }
    }

    /// Those of a key, an IV and a block.
    #[method(primitive)]
    fn cipher_lengths(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>) -> Vec<usize> {
        let context = &crypter.read(cx).context;
        vec![context.key_length(), context.iv_length(), context.block_size()]
    }

    /// The direction is 1 to encrypt, 0 to decrypt, and -1 to keep it.
    #[method(primitive)]
    fn cipher_set_up(
        cx: &mut Cx,
        _: Value,
        crypter: Mutable<Crypter>,
        key: Maybe<Bytes>,
        iv: Maybe<Bytes>,
        direction: Int,
    ) -> Result<()> {
        edit(cx, crypter, "EVP_CipherInit_ex", |it| it.set_up(key.0.as_deref(), iv.0.as_deref(), direction.0))
    }

    #[method(primitive)]
    fn cipher_set_password(
        cx: &mut Cx,
        _: Value,
        crypter: Mutable<Crypter>,
        password: Bytes,
        salt: Maybe<Bytes>,
        rounds: Int,
        digest: Algorithm,
    ) -> Result<()> {
        let has_fit_salt = salt.0.as_ref().is_none_or(|salt| salt.len() == 8);
        raising(cx, ERROR, "salt must be an 8-octet string", check(has_fit_salt))?;
        edit(cx, crypter, "EVP_BytesToKey", |it| {
            let (mut key, mut iv) = ([0; 64], [0; 16]);
            let salt = salt.0.as_ref().map_or(null(), |salt| salt.as_ptr());
            // SAFETY: the salt has eight bytes, and no cipher has a longer key or IV by default.
            check(unsafe {
                ffi::EVP_BytesToKey(
                    it.cipher(),
                    digest.0.as_ptr(),
                    salt,
                    password.as_ptr(),
                    password.length(),
                    rounds.0,
                    key.as_mut_ptr(),
                    iv.as_mut_ptr(),
                )
            })?;
            it.set_up(Some(&key), Some(&iv), KEEP_DIRECTION)
        })
    }

    #[method(primitive)]
    fn cipher_set(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, setting: Text, number: Int) -> Result<()> {
        const MOST: c_int = 1 << 16;
        let (Int(number), setting) = (number, setting.to_string());
        if setting.ends_with("length") && (number < 0 || number > MOST && setting != "CCM data length") {
            raise!(cx, ArgumentError, "invalid {setting}: {number}");
        }
        edit(cx, crypter, &format!("unable to set {setting}"), |it| {
            let context = it.context.as_ptr();
            match setting.as_str() {
                "IV length" => it.control(ffi::EVP_CTRL_GCM_SET_IVLEN, number, None),
                "authentication tag length" => it.control(ffi::EVP_CTRL_GCM_SET_TAG, number, None),
                // SAFETY: the context is alive.
                "key length" => check(unsafe { ffi::EVP_CIPHER_CTX_set_key_length(context, number) }),
                // SAFETY: as above.
                "padding" => check(unsafe { ffi::EVP_CIPHER_CTX_set_padding(context, number) }),
                _ => {
                    check(it.has_key && it.is_ccm())?;
                    // SAFETY: CCM takes a length that comes without buffers as that of the message.
                    check(unsafe { ffi::EVP_CipherUpdate(context, null_mut(), &mut 0, null(), number) })
                }
            }
        })
    }

    #[method(primitive)]
    fn cipher_update(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, text: Str) -> Result<Bytes> {
        require_key(cx, crypter)?;
        cx.check_allocation(text.len() + SLACK)?;
        let (crypter, bytes) = crypter.write_with(cx, text);
        let outcome = crypter.update(bytes);
        raising(cx, ERROR, "cipher update failed", outcome)
    }

    #[method(primitive)]
    fn cipher_finish(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, checks_tag: bool) -> Result<Bytes> {
        require_key(cx, crypter)?;
        let (mut room, mut length) = ([0; SLACK], 0);
        // SAFETY: the room is longer than a block.
        let status =
            unsafe { ffi::EVP_CipherFinal_ex(crypter.write(cx).context.as_ptr(), room.as_mut_ptr(), &mut length) };
        match checks_tag {
            true => raising(cx, "Cipher::AuthTagError", "AEAD authentication tag verification failed", check(status))?,
            false => raising(cx, ERROR, "cipher final failed", check(status))?,
        }
        Ok(Bytes(room[..length as usize].to_vec()))
    }

    #[method(primitive)]
    fn cipher_authenticate(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, data: Bytes) -> Result<()> {
        require_key(cx, crypter)?;
        edit(cx, crypter, "couldn't set additional authenticated data", |it| {
            check(it.takes_additional_data())?;
            // SAFETY: such a cipher writes nothing when it is given no room.
            check(unsafe {
                ffi::EVP_CipherUpdate(it.context.as_ptr(), null_mut(), &mut 0, data.as_ptr(), data.length())
            })
        })
    }

    #[method(primitive)]
    fn cipher_set_tag(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, tag: Bytes) -> Result<()> {
        let Bytes(mut tag) = tag;
        edit(cx, crypter, "unable to set AEAD tag", |it| it.control(ffi::EVP_CTRL_GCM_SET_TAG, 0, Some(&mut tag)))
    }

    #[method(primitive)]
    fn cipher_tag(cx: &mut Cx, _: Value, crypter: Mutable<Crypter>, length: Length) -> Result<Bytes> {
        let mut tag = vec![0; length.0];
        let step = "retrieving the authentication tag failed";
        edit(cx, crypter, step, |it| it.control(ffi::EVP_CTRL_GCM_GET_TAG, 0, Some(&mut tag)))?;
        Ok(Bytes(tag))
    }
}

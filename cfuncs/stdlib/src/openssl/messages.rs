//! What only OpenSSL can do with PKCS #7 messages, PKCS #12 archives, OCSP and timestamps.

use std::ffi::c_ulong;
use std::ptr::{null, null_mut};

use foreign_types::ForeignType;
use lazuli_interp::{Array, Cx, Gc, IntoValue, Result, Value, methods, raise};
use openssl::pkcs7::{Pkcs7, Pkcs7Flags};
use openssl::stack::Stack;
use openssl::x509::X509;

use super::arguments::{Bytes, Certificate, Certificates, Int, List, Maybe, Text, encode_chain};
use super::documents::Document;
use super::ffi::{self, Input, Owned};
use super::hashing::Algorithm;
use super::keys::Key;
use super::store::Store;
use super::{Outcome, attempt, check, cipher, handle, raising};

const PKCS7_ERROR: &str = "PKCS7::PKCS7Error";
const PKCS12_ERROR: &str = "PKCS12::PKCS12Error";

/// Without the flags that leave a message unfinished.
fn finished(flags: Int) -> i32 {
    const STREAM: i32 = 0x1000;
    const PARTIAL: i32 = 0x4000;
    flags.0 & !(STREAM | PARTIAL)
}

fn input(data: &Maybe<Bytes>) -> Outcome<Option<Input<'_>>> {
    data.0.as_ref().map(Input::new).transpose()
}

#[methods("Kernel")]
impl Messages {
    /// The content. It raises unless the signatures and their chains are sound.
    #[method(primitive)]
    fn pkcs7_verify(
        cx: &mut Cx,
        _: Value,
        der: Bytes,
        others: Certificates,
        store: Gc<Store>,
        data: Maybe<Bytes>,
        flags: Int,
    ) -> Result<Bytes> {
        attempt(cx, PKCS7_ERROR, "", || {
            let (message, data) = (Pkcs7::from_der(&der)?, input(&data)?);
            let data = data.as_ref().map_or(null_mut(), Input::as_ptr);
            // SAFETY: all are alive.
            ffi::written(|out| unsafe {
                ffi::PKCS7_verify(message.as_ptr(), others.0.as_ptr(), store.as_ptr(), data, out, flags.0)
            })
        })
    }

    #[method(primitive)]
    fn pkcs7_encrypt(
        cx: &mut Cx,
        _: Value,
        recipients: Certificates,
        data: Bytes,
        name: Text,
        flags: Int,
    ) -> Result<Bytes> {
        let cipher = cipher::find(cx, &name)?;
        // SAFETY: all are alive, and the message is new.
        attempt(cx, PKCS7_ERROR, "PKCS7_encrypt", || unsafe {
            let message = ffi::PKCS7_encrypt(
                recipients.0.as_ptr(),
                Input::new(&data)?.as_ptr(),
                cipher.as_ptr(),
                finished(flags),
            );
            Document::adopt(c"PKCS7", message)?.to_der()
        })
    }

    #[method(primitive)]
    fn pkcs7_decrypt(
        cx: &mut Cx,
        _: Value,
        der: Bytes,
        key: Gc<Key>,
        recipient: Maybe<Certificate>,
        flags: Int,
    ) -> Result<Bytes> {
        attempt(cx, PKCS7_ERROR, "PKCS7_decrypt", || {
            let (message, recipient) =
                (Pkcs7::from_der(&der)?, recipient.0.as_ref().map_or(null_mut(), |it| it.0.as_ptr()));
            // SAFETY: all are alive.
            ffi::written(|out| unsafe { ffi::PKCS7_decrypt(message.as_ptr(), key.as_ptr(), recipient, out, flags.0) })
        })
    }

    /// The message, and its content if that is detached.
    #[method(primitive)]
    fn smime_read(cx: &mut Cx, _: Value, text: Bytes) -> Result<(Bytes, Option<Bytes>)> {
        // SAFETY: the message and the stream of its content are new.
        attempt(cx, PKCS7_ERROR, "Could not parse the PKCS7", || unsafe {
            let mut content = null_mut();
            let message = Document::adopt(c"PKCS7", ffi::SMIME_read_PKCS7(Input::new(&text)?.as_ptr(), &mut content))?;
            let content = Owned::new(content, ffi::BIO_free_all).ok();
            Ok((message.to_der()?, content.map(|stream| ffi::contents(&stream))))
        })
    }

    #[method(primitive)]
    fn smime_write(cx: &mut Cx, _: Value, der: Bytes, data: Maybe<Bytes>, flags: Int) -> Result<Bytes> {
        attempt(cx, PKCS7_ERROR, "SMIME_write_PKCS7", || {
            let (message, data) = (Pkcs7::from_der(&der)?, input(&data)?);
            let flags = if data.is_some() { finished(flags) } else { finished(flags) & !Pkcs7Flags::DETACHED.bits() };
            let data = data.as_ref().map_or(null_mut(), Input::as_ptr);
            // SAFETY: all are alive.
            ffi::written(|out| unsafe { ffi::SMIME_write_PKCS7(out, message.as_ptr(), data, flags) })
        })
    }

    /// `texts` has the password, the name, and the ciphers for keys and for certificates. `numbers` has the rounds for
    /// the ciphers and for the MAC, and the key's use.
    #[method(primitive)]
    fn pkcs12_new(
        cx: &mut Cx,
        _: Value,
        key: Gc<Key>,
        certificate: Certificate,
        chain: Certificates,
        texts: List<Maybe<Text>>,
        numbers: List<Int>,
    ) -> Result<Bytes> {
        let ([password, name, ciphers @ ..], &[rounds, mac_rounds, usage]) = (&texts.0[..], &numbers.0[..]) else {
            raise!(cx, ArgumentError, "too few settings");
        };
        let mut nids = [0; 2];
        for (nid, cipher) in nids.iter_mut().zip(ciphers) {
            let Some(cipher) = &cipher.0 else { continue };
            // SAFETY: the name ends in a null.
            *nid = raising(cx, PKCS12_ERROR, "", Ok(unsafe { ffi::OBJ_txt2nid(cipher.as_ptr()) }))?;
            if *nid == 0 {
                raise!(cx, ArgumentError, "Unknown PBE algorithm {cipher}");
            }
        }
        // SAFETY: all are alive, and the archive is new.
        attempt(cx, PKCS12_ERROR, "PKCS12_create", || unsafe {
            let archive = ffi::PKCS12_create(
                password.as_ptr(),
                name.as_ptr(),
                key.as_ptr(),
                certificate.0.as_ptr(),
                chain.0.as_ptr(),
                nids[0],
                nids[1],
                rounds.0,
                mac_rounds.0,
                usage.0,
            );
            Document::adopt(c"PKCS12", archive)?.to_der()
        })
    }

    /// The key, its certificate and the other certificates.
    #[method(primitive)]
    fn pkcs12_open(cx: &mut Cx, _: Value, der: Bytes, password: Maybe<Text>) -> Result<Array> {
        // SAFETY: it is an archive, and whatever comes out of it is new.
        let (key, certificate, chain) = attempt(cx, PKCS12_ERROR, "PKCS12_parse", || unsafe {
            let (archive, mut key, mut certificate, mut chain) =
                (Document::read(c"PKCS12", &der)?, null_mut(), null_mut(), null_mut());
            check(ffi::PKCS12_parse(archive.as_ptr(), password.as_ptr(), &mut key, &mut certificate, &mut chain))?;
            let chain = (!chain.is_null()).then(|| encode_chain(&Stack::<X509>::from_ptr(chain)));
            let certificate = Document::adopt(c"X509", certificate).and_then(|it| it.to_der());
            Ok((Key::adopt(key).ok(), certificate.ok(), chain))
        })?;
        Ok(cx.array(&[key.map(|key| handle(cx, key)).into_value(cx), certificate.into_value(cx), chain.into_value(cx)]))
    }

    #[method(primitive)]
    fn pkcs12_set_mac(
        cx: &mut Cx,
        _: Value,
        der: Bytes,
        password: Bytes,
        salt: Maybe<Bytes>,
        rounds: Int,
        digest: Maybe<Algorithm>,
    ) -> Result<Bytes> {
        attempt(cx, PKCS12_ERROR, "PKCS12_set_mac", || {
            let archive = Document::read(c"PKCS12", &der)?;
            let (start, length) = salt.0.as_ref().map_or((null(), 0), |salt| (salt.as_ptr(), salt.length()));
            check(salt.0.is_none() || length > 0)?;
            // SAFETY: it is an archive, and both buffers are as long as is claimed. The salt is only read.
            check(unsafe {
                ffi::PKCS12_set_mac(
                    archive.as_ptr(),
                    password.as_ptr().cast(),
                    password.length(),
                    start.cast_mut(),
                    length,
                    rounds.0,
                    digest.as_ptr(),
                )
            })?;
            archive.to_der()
        })
    }

    #[method(primitive)]
    fn ocsp_verify(
        cx: &mut Cx,
        _: Value,
        kind: Text,
        der: Bytes,
        others: Certificates,
        store: Gc<Store>,
        flags: Int,
    ) -> Result<bool> {
        attempt(cx, "OCSP::OCSPError", "OCSP_verify", || {
            let (document, flags) = (Document::read(&kind, &der)?, flags.0 as c_ulong);
            // SAFETY: each arm verifies the type that has been read.
            Ok(unsafe {
                match kind.to_bytes() {
                    b"OCSP_REQUEST" => {
                        ffi::OCSP_request_verify(document.as_ptr(), others.0.as_ptr(), store.as_ptr(), flags) > 0
                    }
                    b"OCSP_BASICRESP" => {
                        ffi::OCSP_basic_verify(document.as_ptr(), others.0.as_ptr(), store.as_ptr(), flags) > 0
                    }
                    _ => false,
                }
            })
        })
    }

    /// It raises unless the response answers the request, and is signed by a trusted authority.
    #[method(primitive)]
    fn timestamp_verify(
        cx: &mut Cx,
        _: Value,
        response: Bytes,
        request: Bytes,
        others: Certificates,
        store: Gc<Store>,
    ) -> Result<()> {
        // SAFETY: all are alive or new, and a response that is granted has a token.
        attempt(cx, "Timestamp::TimestampError", "TS_RESP_verify_response", || unsafe {
            let response = Owned::decode(&response, ffi::d2i_TS_RESP, ffi::TS_RESP_free)?;
            let request = Owned::decode(&request, ffi::d2i_TS_REQ, ffi::TS_REQ_free)?;
            let expected =
                Owned::new(ffi::TS_REQ_to_TS_VERIFY_CTX(request.as_ptr(), null_mut()), ffi::TS_VERIFY_CTX_free)?;
            check(ffi::TS_RESP_verify_response(expected.as_ptr(), response.as_ptr()))?;
            let token = ffi::TS_RESP_get_token(response.as_ptr());
            check(ffi::TS_RESP_verify_signature(token, others.0.as_ptr(), store.as_ptr(), null_mut()))
        })
    }
}

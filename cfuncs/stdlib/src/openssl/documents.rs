//! Checking, printing and verifying what the Ruby half holds as DER, and the names of object identifiers.

use std::ffi::{CStr, c_ulong, c_void};
use std::net::IpAddr;
use std::ptr::{NonNull, null, null_mut};

use foreign_types::ForeignType;
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Cx, Gc, Result, Value, methods};
use openssl::asn1::Asn1Object;
use openssl::nid::Nid;
use openssl::ssl::SslSession;

use super::arguments::{Bytes, Text};
use super::ffi::{self, Owned};
use super::keys::Key;
use super::{Outcome, attempt, check, raising, verdict};

const NAME_ERROR: &str = "X509::NameError";

/// A parsed structure of one of OpenSSL's ASN.1 types.
pub struct Document {
    value: NonNull<c_void>,
    item: *const ffi::ASN1_ITEM,
}

impl Document {
    /// `kind` is OpenSSL's name for the type, such as `X509_CRL`.
    pub fn read(kind: &CStr, der: &Bytes) -> Outcome<Document> {
        // SAFETY: the name ends in a null, and the input is as long as is claimed.
        unsafe {
            let item = ffi::ASN1_ITEM_lookup(kind.as_ptr());
            check(!item.is_null())?;
            let value = ffi::non_null(ffi::ASN1_item_d2i(null_mut(), &mut der.as_ptr(), der.length().into(), item))?;
            Ok(Document { value, item })
        }
    }

    /// # Safety
    /// `value` must be null, or of the type `kind` and the caller's to free.
    pub unsafe fn adopt<T>(kind: &CStr, value: *mut T) -> Outcome<Document> {
        // SAFETY: the name ends in a null.
        Ok(Document { value: ffi::non_null(value.cast())?, item: unsafe { ffi::ASN1_ITEM_lookup(kind.as_ptr()) } })
    }

    /// `T` is the type that it was read as.
    pub fn as_ptr<T>(&self) -> *mut T {
        self.value.as_ptr().cast()
    }

    pub fn to_der(&self) -> Outcome<Bytes> {
        // SAFETY: the value is of this type.
        ffi::written(|out| unsafe { ffi::ASN1_item_i2d_bio(self.item, out, self.as_ptr()) })
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        // SAFETY: the value is of this type, and is ours.
        unsafe { ffi::ASN1_item_free(self.as_ptr(), self.item) }
    }
}

fn print(kind: &CStr, der: &Bytes) -> Outcome<Bytes> {
    // SAFETY: each arm prints the type that it has read.
    unsafe {
        match kind.to_bytes() {
            b"SSL_SESSION" => {
                let session = SslSession::from_der(der)?;
                ffi::written(|out| ffi::SSL_SESSION_print(out, session.as_ptr()))
            }
            b"TS_REQ" => {
                let request = Owned::decode(der, ffi::d2i_TS_REQ, ffi::TS_REQ_free)?;
                ffi::written(|out| ffi::TS_REQ_print_bio(out, request.as_ptr()))
            }
            b"TS_RESP" => {
                let response = Owned::decode(der, ffi::d2i_TS_RESP, ffi::TS_RESP_free)?;
                ffi::written(|out| ffi::TS_RESP_print_bio(out, response.as_ptr()))
            }
            b"TS_TST_INFO" => {
                let info = Owned::decode(der, ffi::d2i_TS_TST_INFO, ffi::TS_TST_INFO_free)?;
                ffi::written(|out| ffi::TS_TST_INFO_print_bio(out, info.as_ptr()))
            }
            name => {
                let document = Document::read(kind, der)?;
                ffi::written(|out| match name {
                    b"X509" => ffi::X509_print(out, document.as_ptr()),
                    b"X509_CRL" => ffi::X509_CRL_print(out, document.as_ptr()),
                    b"X509_REQ" => ffi::X509_REQ_print(out, document.as_ptr()),
                    b"X509_EXTENSION" => ffi::X509V3_EXT_print(out, document.as_ptr(), 0, 0),
                    b"NETSCAPE_SPKI" => ffi::NETSCAPE_SPKI_print(out, document.as_ptr()),
                    b"PKCS7" => ffi::PKCS7_print_ctx(out, document.as_ptr(), 0, null()),
                    _ => 0,
                })
            }
        }
    }
}

#[methods("Kernel")]
impl Documents {
    /// The DER of the structure at the start of `data`. `error` names the class to raise, here and below.
    #[method(primitive)]
    fn der_check(cx: &mut Cx, _: Value, kind: Text, error: Text, data: Bytes) -> Result<Bytes> {
        attempt(cx, &error.to_string(), &format!("d2i_{kind}"), || Document::read(&kind, &data)?.to_der())
    }

    #[method(primitive)]
    fn der_print(cx: &mut Cx, _: Value, kind: Text, error: Text, der: Bytes) -> Result<Bytes> {
        attempt(cx, &error.to_string(), &format!("{kind}_print"), || print(&kind, &der))
    }

    #[method(primitive)]
    fn der_verify(cx: &mut Cx, _: Value, kind: Text, error: Text, der: Bytes, key: Gc<Key>) -> Result<bool> {
        attempt(cx, &error.to_string(), &format!("{kind}_verify"), || {
            let document = Document::read(&kind, &der)?;
            // SAFETY: each arm verifies the type that has been read.
            verdict(unsafe {
                match kind.to_bytes() {
                    b"X509" => ffi::X509_verify(document.as_ptr(), key.as_ptr()),
                    b"X509_CRL" => ffi::X509_CRL_verify(document.as_ptr(), key.as_ptr()),
                    b"X509_REQ" => ffi::X509_REQ_verify(document.as_ptr(), key.as_ptr()),
                    b"NETSCAPE_SPKI" => ffi::NETSCAPE_SPKI_verify(document.as_ptr(), key.as_ptr()),
                    _ => -1,
                }
            })
        })
    }

    #[method(primitive)]
    fn name_print(cx: &mut Cx, _: Value, der: Bytes, flags: i64) -> Result<Bytes> {
        attempt(cx, NAME_ERROR, "X509_NAME_print_ex", || {
            let name = Document::read(c"X509_NAME", &der)?;
            // SAFETY: it is a name. The call gives a count, or -1.
            ffi::written(|out| unsafe { ffi::X509_NAME_print_ex(out, name.as_ptr(), 0, flags as c_ulong) } + 1)
        })
    }

    #[method(primitive)]
    fn name_compare(cx: &mut Cx, _: Value, one: Bytes, other: Bytes) -> Result<i32> {
        attempt(cx, NAME_ERROR, "X509_NAME_cmp", || {
            let (one, other) = (Document::read(c"X509_NAME", &one)?, Document::read(c"X509_NAME", &other)?);
            // SAFETY: they are names.
            Ok(unsafe { ffi::X509_NAME_cmp(one.as_ptr(), other.as_ptr()) }.signum())
        })
    }

    #[method(primitive)]
    fn name_hash(cx: &mut Cx, _: Value, der: Bytes) -> Result<u32> {
        attempt(cx, NAME_ERROR, "X509_NAME_hash", || {
            let name = Document::read(c"X509_NAME", &der)?;
            // SAFETY: it is a name.
            Ok(unsafe { ffi::X509_NAME_hash_ex(name.as_ptr(), null_mut(), null(), null_mut()) } as u32)
        })
    }

    /// The contents of the OID that has this name or these numbers, then its short and its long name.
    #[method(primitive)]
    fn oid_find(cx: &mut Cx, _: Value, name: Text) -> Result<Option<(Bytes, Vec<&'static str>)>> {
        let found = Asn1Object::from_str(&name.to_ascii()).ok().map(|object| {
            let nid = Some(object.nid()).filter(|&nid| nid != Nid::UNDEF);
            let names = nid.map(|nid| [nid.short_name(), nid.long_name()].into_iter().flatten().collect());
            (Bytes(object.as_slice().to_vec()), names.unwrap_or_default())
        });
        raising(cx, "ASN1::ASN1Error", "", Ok(found))
    }

    /// The table of names belongs to the process.
    #[method(primitive)]
    fn oid_register(cx: &mut Cx, _: Value, numbers: Text, short: Text, long: Text) -> Result<()> {
        host::require(cx, Grant::WholeProcess)?;
        let nid = Nid::create(&numbers.to_ascii(), &short.to_ascii(), &long.to_ascii());
        raising(cx, "ASN1::ASN1Error", "OBJ_create", nid).map(drop)
    }

    /// The bytes of an IP address, if the text is one.
    #[method(primitive)]
    fn ip_octets(_: &mut Cx, _: Value, text: Bytes) -> Option<Bytes> {
        Some(Bytes(match str::from_utf8(&text).ok()?.parse().ok()? {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        }))
    }
}

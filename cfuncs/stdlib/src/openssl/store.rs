//! Trusted certificates, and verifying a chain against them.

use std::ffi::{CString, c_int, c_ulong};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use foreign_types::{ForeignType, ForeignTypeRef};
use lazuli_cfuncs::system::host::{self, FilePath, Grant};
use lazuli_interp::{Array, Block, Cx, Gc, IntoValue, Native, Result, Trace, Value, methods};
use openssl::x509::store::{X509Store, X509StoreBuilder};
use openssl::x509::{X509CrlRef, X509StoreContext, X509StoreContextRef, X509VerifyResult};

use super::arguments::{Bytes, Certificate, Certificates, Int, List, Maybe, Text, encode_chain};
use super::callback::Caller;
use super::documents::Document;
use super::{attempt, check, ffi, handle, raising};

const ERROR: &str = "X509::StoreError";
/// The slot of a verification or a connection that has its `Caller`. OpenSSL keeps it for applications.
pub const CALLER_SLOT: c_int = 0;

/// OpenSSL counts references to a store, and lets it grow while it is shared.
#[derive(Trace)]
pub struct Store(#[trace(unsafe_skip)] X509Store);

impl Native for Store {}

impl Store {
    pub fn as_ptr(&self) -> *mut ffi::X509_STORE {
        self.0.as_ptr()
    }
}

/// Trusts the certificates of a file, or of a folder in which they are named by their hashes.
///
/// # Safety
/// The store must be alive.
pub unsafe fn load(
    cx: &mut Cx,
    error: &str,
    store: *mut ffi::X509_STORE,
    path: &FilePath,
    is_folder: bool,
) -> Result<()> {
    host::require(cx, Grant::Files)?;
    let (step, load): (_, unsafe extern "C" fn(_, _) -> _) = match is_folder {
        true => ("X509_STORE_load_path", ffi::X509_STORE_load_path),
        false => ("X509_STORE_load_file", ffi::X509_STORE_load_file),
    };
    // SAFETY: the caller's promise, and the path ends in a null.
    raising(cx, error, step, check(unsafe { load(store, path.text.as_ptr()) }))
}

/// The file and the folders of the system's certificates. A vendored OpenSSL does not know where they are.
fn system_places(cx: &Cx) -> (Option<CString>, Vec<CString>) {
    // A guest that may connect must be able to verify, and these certificates are public.
    if !host::is_granted(cx, lazuli_cfuncs::system::peers::grant_for_sockets(cx)) && !host::is_granted(cx, Grant::Files)
    {
        return (None, Vec::new());
    }
    let named = |variable| std::env::var_os(variable).map(PathBuf::from);
    let text = |path: PathBuf| CString::new(path.into_os_string().into_vec()).ok();
    // A variable replaces the system's place, even if what it names is not there.
    let found = openssl_probe::probe();
    let folders = named(openssl_probe::ENV_CERT_DIR).map_or(found.cert_dir, |folder| vec![folder]);
    (
        named(openssl_probe::ENV_CERT_FILE).or(found.cert_file).and_then(text),
        folders.into_iter().filter_map(text).collect(),
    )
}

/// The error, its depth, the certificate and the CRL in question, and the chain so far.
fn snapshot(cx: &Cx, context: &X509StoreContextRef) -> Array {
    // SAFETY: the context is alive, and so is its CRL if it has one.
    let list =
        unsafe { ffi::X509_STORE_CTX_get0_current_crl(context.as_ptr()).as_mut().map(|it| X509CrlRef::from_ptr(it)) };
    cx.array(&[
        context.error().as_raw().into_value(cx),
        context.error_depth().into_value(cx),
        context.current_cert().and_then(|it| it.to_der().ok()).map(Bytes).into_value(cx),
        list.and_then(|it| it.to_der().ok()).map(Bytes).into_value(cx),
        context.chain().map(encode_chain).into_value(cx),
    ])
}

/// Asks the block about each certificate and each fault. It answers whether to go on, and with which error.
pub extern "C" fn on_verify(is_sound: c_int, context: *mut ffi::X509_STORE_CTX) -> c_int {
    // SAFETY: OpenSSL passes a live context, and the slot is null unless a primitive is running.
    let (context, caller) = unsafe {
        let connection = ffi::X509_STORE_CTX_get_ex_data(context, ffi::SSL_get_ex_data_X509_STORE_CTX_idx());
        let caller = match connection.is_null() {
            true => ffi::X509_STORE_CTX_get_ex_data(context, CALLER_SLOT),
            false => ffi::SSL_get_ex_data(connection.cast(), CALLER_SLOT),
        };
        (X509StoreContextRef::from_ptr_mut(context), Caller::at(caller))
    };
    let Some(caller) = caller else { return is_sound };
    let question =
        [caller.cx.intern("verify").value(), Value::bool(is_sound != 0), snapshot(caller.cx, context).value()];
    let Some(answer) = caller.ask(&question).and_then(Value::as_array) else { return 0 };
    if let Some(error) = answer.at(1).as_fixnum() {
        // SAFETY: any number is a valid error, known or not.
        context.set_error(unsafe { X509VerifyResult::from_raw(error as c_int) });
    }
    answer.at(0).is_truthy().into()
}

#[methods("Kernel")]
impl Stores {
    #[method(primitive)]
    fn store_new(cx: &mut Cx, _: Value) -> Result<Gc<Store>> {
        raising(cx, ERROR, "X509_STORE_new", X509StoreBuilder::new()).map(|it| handle(cx, Store(it.build())))
    }

    #[method(primitive)]
    fn store_add_certificate(cx: &mut Cx, _: Value, store: Gc<Store>, certificate: Certificate) -> Result<()> {
        // SAFETY: both are alive, and the store takes its own reference.
        let status = unsafe { ffi::X509_STORE_add_cert(store.as_ptr(), certificate.0.as_ptr()) };
        raising(cx, ERROR, "X509_STORE_add_cert", check(status))
    }

    #[method(primitive)]
    fn store_add_list(cx: &mut Cx, _: Value, store: Gc<Store>, der: Bytes) -> Result<()> {
        attempt(cx, ERROR, "X509_STORE_add_crl", || {
            let list = Document::read(c"X509_CRL", &der)?;
            // SAFETY: both are alive, and the store takes its own reference.
            check(unsafe { ffi::X509_STORE_add_crl(store.as_ptr(), list.as_ptr()) })
        })
    }

    #[method(primitive)]
    fn store_load(cx: &mut Cx, _: Value, store: Gc<Store>, path: FilePath, is_folder: bool) -> Result<()> {
        // SAFETY: the store is alive.
        unsafe { load(cx, ERROR, store.as_ptr(), &path, is_folder) }
    }

    #[method(primitive)]
    fn store_system_places(cx: &Cx, _: Value) -> (Option<String>, Option<String>) {
        let (file, folders) = system_places(cx);
        let text = |path: &CString| path.to_string_lossy().into_owned();
        (file.as_ref().map(text), folders.first().map(text))
    }

    /// A place that cannot be read adds nothing.
    #[method(primitive)]
    fn store_trust_system(cx: &mut Cx, _: Value, store: Gc<Store>) -> Result<()> {
        let (file, folders) = system_places(cx);
        // SAFETY: the store is alive, and the paths end in nulls.
        unsafe {
            if let Some(file) = file {
                ffi::X509_STORE_load_file(store.as_ptr(), file.as_ptr());
            }
            for folder in folders {
                ffi::X509_STORE_load_path(store.as_ptr(), folder.as_ptr());
            }
        }
        raising(cx, ERROR, "", Ok(()))
    }

    #[method(primitive)]
    fn store_set(cx: &mut Cx, _: Value, store: Gc<Store>, setting: Text, number: i64) -> Result<()> {
        let store = store.as_ptr();
        // SAFETY: the store is alive, and the rest are numbers.
        unsafe {
            match setting.to_bytes() {
                b"flags" => _ = ffi::X509_STORE_set_flags(store, number as c_ulong),
                b"purpose" => _ = ffi::X509_STORE_set_purpose(store, number as c_int),
                b"trust" => _ = ffi::X509_STORE_set_trust(store, number as c_int),
                _ => ffi::X509_VERIFY_PARAM_set_time(ffi::X509_STORE_get0_param(store), number),
            }
        }
        raising(cx, ERROR, "", Ok(()))
    }

    /// The verdict and a snapshot. `settings` has the flags, the purpose, the trust and the time, or nil for each.
    #[method(primitive)]
    fn store_verify(
        cx: &mut Cx,
        _: Value,
        store: Gc<Store>,
        certificate: Certificate,
        others: Certificates,
        settings: List<Maybe<i64>>,
        block: Block,
    ) -> Result<(bool, Array)> {
        let context = raising(cx, ERROR, "X509_STORE_CTX_new", X509StoreContext::new())?;
        let (raw, [flags, purpose, trust, time]) =
            (context.as_ptr(), [0, 1, 2, 3].map(|at| settings.0.get(at).and_then(|it| it.0)));
        // SAFETY: the arguments outlive the context, which forgets its caller before that goes.
        let outcome = Caller::lend(cx, Some(block), |caller| unsafe {
            check(ffi::X509_STORE_CTX_init(raw, store.as_ptr(), certificate.0.as_ptr(), others.0.as_ptr()))?;
            ffi::X509_STORE_CTX_set_flags(raw, flags.unwrap_or(0) as c_ulong);
            purpose.map_or(Ok(()), |purpose| check(ffi::X509_STORE_CTX_set_purpose(raw, purpose as c_int)))?;
            trust.map_or(Ok(()), |trust| check(ffi::X509_STORE_CTX_set_trust(raw, trust as c_int)))?;
            if let Some(time) = time {
                ffi::X509_STORE_CTX_set_time(raw, 0, time);
            }
            ffi::X509_STORE_CTX_set_ex_data(raw, CALLER_SLOT, caller);
            ffi::X509_STORE_CTX_set_verify_cb(raw, on_verify);
            let status = ffi::X509_verify_cert(raw);
            ffi::X509_STORE_CTX_set_ex_data(raw, CALLER_SLOT, null_mut());
            super::verdict(status)
        })?;
        // The block may have dropped every other reference to the store.
        std::hint::black_box(store);
        Ok((raising(cx, "X509::CertificateError", "X509_verify_cert", outcome)?, snapshot(cx, &context)))
    }

    #[method(primitive)]
    fn store_error_text(_: &mut Cx, _: Value, error: Int) -> &'static str {
        // SAFETY: any number is a valid error, known or not.
        unsafe { X509VerifyResult::from_raw(error.0) }.error_string()
    }
}

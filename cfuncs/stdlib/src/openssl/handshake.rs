//! OpenSSL's callbacks on a connection. Each yields its event to the block of the step that is running.
//!
//! They are set by hand, since those of the `openssl` crate panic when a server name switches the context.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use foreign_types::{ForeignType, ForeignTypeRef};
use lazuli_interp::{Cx, IntoValue, Value};
use openssl::ssl::{SslSession, SslSessionRef};
use openssl::x509::X509;

use super::arguments::Bytes;
use super::callback::Caller;
use super::context::Context;
use super::ffi::{self, SSL, SSL_TLSEXT_ERR_ALERT_FATAL, SSL_TLSEXT_ERR_OK};
use super::keys::Key;
use super::store::CALLER_SLOT;

pub fn listen(context: &Context, event: &[u8]) {
    let context = context.as_ptr();
    // SAFETY: the context is alive, and each callback has the type that its setter takes.
    unsafe {
        match event {
            b"alpn_select" => ffi::SSL_CTX_set_alpn_select_cb__fixed_rust(context, Some(on_alpn_select), null_mut()),
            b"client_cert" => ffi::SSL_CTX_set_client_cert_cb(context, on_client_cert),
            b"keylog" => ffi::SSL_CTX_set_keylog_callback(context, Some(on_keylog)),
            b"npn_offer" => ffi::SSL_CTX_set_next_protos_advertised_cb(context, on_npn_offer, null_mut()),
            b"npn_select" => ffi::SSL_CTX_set_next_proto_select_cb(context, on_npn_select, null_mut()),
            b"renegotiation" => ffi::SSL_CTX_set_info_callback(context, on_progress),
            b"servername" => {
                ffi::SSL_CTX_set_tlsext_servername_callback__fixed_rust(context, Some(on_servername));
            }
            b"session_get" => ffi::SSL_CTX_sess_set_get_cb(context, Some(on_session_get)),
            b"session_new" => ffi::SSL_CTX_sess_set_new_cb(context, Some(on_session_new)),
            _ => {}
        }
    }
}

/// The block's answer to an event, with the caller. There is none if it has thrown.
///
/// # Safety
/// The connection must be alive.
unsafe fn ask<'a>(ssl: *const SSL, event: &str, detail: impl IntoValue) -> Option<(Value, &'a mut Caller<'a>)> {
    // SAFETY: the slot is null unless a step is running.
    let caller = unsafe { Caller::at(ffi::SSL_get_ex_data(ssl, CALLER_SLOT)) }?;
    let question = [caller.cx.intern(event).value(), detail.into_value(caller.cx)];
    Some((caller.ask(&question)?, caller))
}

/// The String that the block answers with. It stays where it is until the next such event, or the end of the step.
///
/// # Safety
/// As for `ask`.
unsafe fn ask_bytes<'a>(ssl: *const SSL, event: &str, detail: impl IntoValue) -> Option<&'a mut [u8]> {
    // SAFETY: the caller's promise.
    let (answer, caller) = unsafe { ask(ssl, event, detail) }?;
    caller.answer = answer.as_str()?.as_bytes(caller.cx).to_vec();
    Some(&mut caller.answer)
}

/// # Safety
/// The pointers must be those that OpenSSL passes to a callback that selects a protocol.
unsafe fn select(ssl: *mut SSL, event: &str, offered: Bytes, chosen: *mut *mut u8, length: *mut u8) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(name) = ask_bytes(ssl, event, offered) else { return SSL_TLSEXT_ERR_ALERT_FATAL };
        let Ok(count @ 1..) = u8::try_from(name.len()) else { return SSL_TLSEXT_ERR_ALERT_FATAL };
        (*chosen, *length) = (name.as_mut_ptr(), count);
    }
    SSL_TLSEXT_ERR_OK
}

unsafe extern "C" fn on_alpn_select(
    ssl: *mut SSL,
    chosen: *mut *const u8,
    length: *mut u8,
    offered: *const u8,
    count: c_uint,
    _: *mut c_void,
) -> c_int {
    // SAFETY: the pointers are OpenSSL's.
    unsafe { select(ssl, "alpn_select", ffi::copied(offered, count as usize), chosen.cast(), length) }
}

extern "C" fn on_npn_select(
    ssl: *mut SSL,
    chosen: *mut *mut u8,
    length: *mut u8,
    offered: *const u8,
    count: c_uint,
    _: *mut c_void,
) -> c_int {
    // SAFETY: the pointers are OpenSSL's.
    unsafe { select(ssl, "npn_select", ffi::copied(offered, count as usize), chosen, length) }
}

extern "C" fn on_npn_offer(ssl: *mut SSL, offered: *mut *const u8, length: *mut c_uint, _: *mut c_void) -> c_int {
    // SAFETY: the pointers are OpenSSL's.
    unsafe {
        let Some(names) = ask_bytes(ssl, "npn_offer", ()) else { return ffi::SSL_TLSEXT_ERR_NOACK };
        (*offered, *length) = (names.as_ptr(), names.len() as c_uint);
    }
    SSL_TLSEXT_ERR_OK
}

/// The DER of a certificate and the handle of its key, from an Array.
fn identity(cx: &Cx, answer: Value) -> Option<(X509, Key)> {
    let pair = answer.as_array()?;
    let certificate = X509::from_der(pair.at(0).as_str()?.as_bytes(cx)).ok()?;
    Some((certificate, Key(pair.at(1).downcast::<Key>()?.0.clone())))
}

unsafe extern "C" fn on_client_cert(
    ssl: *mut SSL,
    certificate: *mut *mut ffi::X509,
    key: *mut *mut ffi::EVP_PKEY,
) -> c_int {
    // SAFETY: the pointers are OpenSSL's, and it takes both references.
    unsafe {
        let Some(found) = ask(ssl, "client_cert", ()).and_then(|(answer, caller)| identity(caller.cx, answer)) else {
            return 0;
        };
        (*certificate, *key) = (found.0.as_ptr(), found.1.as_ptr());
        std::mem::forget(found);
    }
    1
}

unsafe extern "C" fn on_keylog(ssl: *const SSL, line: *const c_char) {
    // SAFETY: the pointers are OpenSSL's.
    unsafe { ask(ssl, "keylog", ffi::text(line)) };
}

unsafe extern "C" fn on_progress(ssl: *const SSL, stage: c_int, _: c_int) {
    const HANDSHAKE_START: c_int = 0x10;
    // SAFETY: the pointer is OpenSSL's.
    unsafe {
        if stage & HANDSHAKE_START != 0 && ffi::SSL_is_server(ssl) == 1 {
            ask(ssl, "renegotiation", ());
        }
    }
}

unsafe extern "C" fn on_servername(ssl: *mut SSL, _: *mut c_int, _: *mut c_void) -> c_int {
    // SAFETY: the pointer is OpenSSL's, and the connection takes its own reference to a new context.
    unsafe {
        let Some(name) = ffi::text(ffi::SSL_get_servername(ssl, ffi::TLSEXT_NAMETYPE_host_name)) else {
            return SSL_TLSEXT_ERR_OK;
        };
        let Some((answer, _)) = ask(ssl, "servername", name) else { return SSL_TLSEXT_ERR_ALERT_FATAL };
        if let Some(context) = answer.downcast::<Context>() {
            ffi::SSL_set_SSL_CTX(ssl, context.as_ptr());
        }
    }
    SSL_TLSEXT_ERR_OK
}

unsafe extern "C" fn on_session_get(
    ssl: *mut SSL,
    id: *const u8,
    length: c_int,
    is_shared: *mut c_int,
) -> *mut ffi::SSL_SESSION {
    // SAFETY: the pointers are OpenSSL's, and it takes the reference to a session that is not shared.
    unsafe {
        *is_shared = 0;
        let der = ask_bytes(ssl, "session_get", ffi::copied(id, length as usize));
        let session = der.and_then(|der| SslSession::from_der(der).ok());
        session.map_or(null_mut(), |session| std::mem::ManuallyDrop::new(session).as_ptr())
    }
}

unsafe extern "C" fn on_session_new(ssl: *mut SSL, session: *mut ffi::SSL_SESSION) -> c_int {
    const KEEPS_NO_REFERENCE: c_int = 0;
    // SAFETY: the pointers are OpenSSL's.
    unsafe {
        if let Ok(der) = SslSessionRef::from_ptr(session).to_der() {
            ask(ssl, "session_new", Bytes(der));
        }
    }
    KEEPS_NO_REFERENCE
}

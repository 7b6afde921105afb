//! The settings that TLS connections share, and their sessions.

use std::ffi::{c_int, c_long};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use foreign_types::{ForeignType, ForeignTypeRef};
use lazuli_cfuncs::system::host::FilePath;
use lazuli_interp::{Array, Cx, Gc, IntoValue, Native, Result, Trace, Value, methods, raise};
use openssl::ssl::{SslCipher, SslCipherRef, SslContext, SslMethod, SslMode, SslSession};
use openssl::stack::StackRef;

use super::arguments::{Bytes, Certificate, Certificates, Int, Maybe, Text};
use super::keys::Key;
use super::store::{self, Store};
use super::{attempt, check, ffi, handle, handshake, raising};

pub const ERROR: &str = "SSL::SSLError";
const SESSION_ERROR: &str = "SSL::Session::SessionError";

/// The commands of `SSL_CTX_ctrl` that take and give only a number.
const CONTROLS: &[(&str, c_int)] = &[
    ("cache_num", 20),
    ("connect", 21),
    ("connect_good", 22),
    ("connect_renegotiate", 23),
    ("accept", 24),
    ("accept_good", 25),
    ("accept_renegotiate", 26),
    ("cache_hits", 27),
    ("cb_hits", 28),
    ("cache_misses", 29),
    ("timeouts", 30),
    ("cache_full", 31),
    ("mode=", 33),
    ("cache_size=", 42),
    ("cache_size", 43),
    ("cache_mode=", 44),
    ("cache_mode", 45),
    ("dh_auto=", 118),
    ("min_version=", 123),
    ("max_version=", 124),
];
const SET_CHAIN: c_int = 88;
const SET_GROUPS_LIST: c_int = 92;
const SET_SIGALGS_LIST: c_int = 98;
const SET_CLIENT_SIGALGS_LIST: c_int = 102;

#[derive(Trace)]
pub struct Context {
    #[trace(unsafe_skip)]
    pub settings: SslContext,
    /// The sessions that have left the cache, if a script wants to know. That may happen in a collection, so they wait.
    #[trace(unsafe_skip)]
    removed: Arc<Mutex<Option<Vec<Bytes>>>>,
}

impl Native for Context {
    fn external_bytes(&self) -> usize {
        16 << 10
    }
}

impl Context {
    pub fn as_ptr(&self) -> *mut ffi::SSL_CTX {
        self.settings.as_ptr()
    }
}

/// Its name, its version, its secret bits and all its bits.
pub fn describe(cx: &Cx, cipher: &SslCipherRef) -> Array {
    let bits = cipher.bits();
    cx.array(&[
        cipher.name().into_value(cx),
        cipher.version().into_value(cx),
        bits.secret.into_value(cx),
        bits.algorithm.into_value(cx),
    ])
}

pub fn read_session(cx: &mut Cx, der: &Bytes) -> Result<SslSession> {
    raising(cx, SESSION_ERROR, "d2i_SSL_SESSION", SslSession::from_der(der))
}

#[methods("Kernel")]
impl Contexts {
    #[method(primitive)]
    fn tls_context(cx: &mut Cx, _: Value) -> Result<Gc<Context>> {
        let mut builder = raising(cx, ERROR, "SSL_CTX_new", SslContext::builder(SslMethod::tls()))?;
        builder.set_mode(
            SslMode::ENABLE_PARTIAL_WRITE
                | SslMode::ACCEPT_MOVING_WRITE_BUFFER
                | SslMode::AUTO_RETRY
                | SslMode::RELEASE_BUFFERS,
        );
        let removed = Arc::new(Mutex::new(None::<Vec<Bytes>>));
        let queue = Arc::clone(&removed);
        builder.set_remove_session_callback(move |_, session| {
            if let Ok(Some(queue)) = queue.lock().as_deref_mut() {
                queue.extend(session.to_der().map(Bytes));
            }
        });
        Ok(handle(cx, Context { settings: builder.build(), removed }))
    }

    #[method(primitive)]
    fn tls_control(cx: &mut Cx, _: Value, context: Gc<Context>, name: Text, number: i64) -> Result<i64> {
        let context = context.as_ptr();
        // SAFETY: the context is alive, and the rest are numbers.
        let result = unsafe {
            match name.to_bytes() {
                b"options" => ffi::SSL_CTX_get_options(context) as i64,
                b"options=" => {
                    ffi::SSL_CTX_clear_options(context, u64::MAX);
                    ffi::SSL_CTX_set_options(context, number as u64) as i64
                }
                b"security_level" => ffi::SSL_CTX_get_security_level(context).into(),
                b"timeout=" => ffi::SSL_CTX_set_timeout(context, number),
                setter @ (b"security_level=" | b"verify_mode=" | b"verify_depth=" | b"flush_sessions") => {
                    match setter {
                        b"security_level=" => ffi::SSL_CTX_set_security_level(context, number as c_int),
                        b"verify_mode=" => ffi::SSL_CTX_set_verify(context, number as c_int, Some(store::on_verify)),
                        b"verify_depth=" => ffi::SSL_CTX_set_verify_depth(context, number as c_int),
                        _ => ffi::SSL_CTX_flush_sessions(context, number),
                    }
                    number
                }
                other => match CONTROLS.iter().find(|it| it.0.as_bytes() == other) {
                    Some(&(_, command)) => ffi::SSL_CTX_ctrl(context, command, number, null_mut()),
                    None => raise!(cx, ArgumentError, "unknown setting: {name}"),
                },
            }
        };
        raising(cx, ERROR, "", Ok(result))
    }

    /// `list` is the end of the name of OpenSSL's function.
    #[method(primitive)]
    fn tls_choose(cx: &mut Cx, _: Value, context: Gc<Context>, list: Text, names: Text) -> Result<()> {
        let (context, names) = (context.as_ptr(), names.as_ptr());
        // SAFETY: the context is alive, and each call only reads a text that ends in a null.
        let status = unsafe {
            let control = |command| ffi::SSL_CTX_ctrl(context, command, 0, names.cast_mut().cast()) as c_int;
            match list.to_bytes() {
                b"set_cipher_list" => ffi::SSL_CTX_set_cipher_list(context, names),
                b"set_ciphersuites" => ffi::SSL_CTX_set_ciphersuites(context, names),
                b"set1_groups_list" => control(SET_GROUPS_LIST),
                b"set1_sigalgs_list" => control(SET_SIGALGS_LIST),
                _ => control(SET_CLIENT_SIGALGS_LIST),
            }
        };
        raising(cx, ERROR, &format!("SSL_CTX_{list}"), check(status))
    }

    #[method(primitive)]
    fn tls_ciphers(cx: &mut Cx, _: Value, context: Gc<Context>) -> Array {
        // SAFETY: the context is alive, and so is its list if it has one.
        let ciphers = unsafe {
            ffi::SSL_CTX_get_ciphers(context.as_ptr()).as_mut().map(|it| StackRef::<SslCipher>::from_ptr(it))
        };
        cx.array_from(ciphers.into_iter().flatten().map(|cipher| describe(cx, cipher)))
    }

    /// Without a chain, OpenSSL builds one from the store.
    #[method(primitive)]
    fn tls_identify(
        cx: &mut Cx,
        _: Value,
        context: Gc<Context>,
        certificate: Certificate,
        key: Gc<Key>,
        chain: Maybe<Certificates>,
    ) -> Result<()> {
        const COPY: c_long = 1;
        let context = context.as_ptr();
        // SAFETY: all are alive, and the context takes its own references.
        unsafe {
            raising(
                cx,
                ERROR,
                "SSL_CTX_use_certificate",
                check(ffi::SSL_CTX_use_certificate(context, certificate.0.as_ptr())),
            )?;
            raising(cx, ERROR, "SSL_CTX_use_PrivateKey", check(ffi::SSL_CTX_use_PrivateKey(context, key.as_ptr())))?;
            raising(cx, ERROR, "SSL_CTX_check_private_key", check(ffi::SSL_CTX_check_private_key(context)))?;
            let Some(Certificates(chain)) = chain.0 else { return Ok(()) };
            raising(
                cx,
                ERROR,
                "SSL_CTX_set1_chain",
                check(ffi::SSL_CTX_ctrl(context, SET_CHAIN, COPY, chain.as_ptr().cast())),
            )
        }
    }

    #[method(primitive)]
    fn tls_set_store(_: &mut Cx, _: Value, context: Gc<Context>, store: Gc<Store>) {
        // SAFETY: both are alive, and the context takes its own reference.
        unsafe { ffi::SSL_CTX_set1_cert_store(context.as_ptr(), store.as_ptr()) }
    }

    #[method(primitive)]
    fn tls_trust(cx: &mut Cx, _: Value, context: Gc<Context>, path: FilePath, is_folder: bool) -> Result<()> {
        // SAFETY: a context always has a store.
        unsafe { store::load(cx, ERROR, ffi::SSL_CTX_get_cert_store(context.as_ptr()), &path, is_folder) }
    }

    #[method(primitive)]
    fn tls_add_client_authority(cx: &mut Cx, _: Value, context: Gc<Context>, certificate: Certificate) -> Result<()> {
        // SAFETY: both are alive, and the name is copied.
        let status = unsafe { ffi::SSL_CTX_add_client_CA(context.as_ptr(), certificate.0.as_ptr()) };
        raising(cx, ERROR, "SSL_CTX_add_client_CA", check(status))
    }

    #[method(primitive)]
    fn tls_set_dh(cx: &mut Cx, _: Value, context: Gc<Context>, key: Gc<Key>) -> Result<()> {
        let reference = key.0.clone();
        // SAFETY: both are alive, and the context takes the reference if it succeeds.
        let status = unsafe { ffi::SSL_CTX_set0_tmp_dh_pkey(context.as_ptr(), reference.as_ptr()) };
        raising(cx, ERROR, "SSL_CTX_set0_tmp_dh_pkey", check(status))?;
        std::mem::forget(reference);
        Ok(())
    }

    #[method(primitive)]
    fn tls_offer_protocols(cx: &mut Cx, _: Value, context: Gc<Context>, names: Bytes) -> Result<()> {
        // SAFETY: the names are as long as is claimed, and are copied. This function gives 0 when it succeeds.
        let status = unsafe { ffi::SSL_CTX_set_alpn_protos(context.as_ptr(), names.as_ptr(), names.len() as _) };
        raising(cx, ERROR, "SSL_CTX_set_alpn_protos", check(status == 0))
    }

    #[method(primitive)]
    fn tls_set_session_context(cx: &mut Cx, _: Value, context: Gc<Context>, id: Bytes) -> Result<()> {
        // SAFETY: the id is as long as is claimed, and is copied.
        let status = unsafe { ffi::SSL_CTX_set_session_id_context(context.as_ptr(), id.as_ptr(), id.len() as _) };
        raising(cx, ERROR, "SSL_CTX_set_session_id_context", check(status))
    }

    /// From now on, the connections of this context yield `event`.
    #[method(primitive)]
    fn tls_listen(_: &mut Cx, _: Value, context: Gc<Context>, event: Text) {
        handshake::listen(&context, event.to_bytes());
    }

    /// The sessions that have left the cache since the last call.
    #[method(primitive)]
    fn tls_removed_sessions(_: &mut Cx, _: Value, context: Gc<Context>) -> Vec<Bytes> {
        context.removed.lock().ok().and_then(|mut queue| queue.replace(Vec::new())).unwrap_or_default()
    }

    #[method(primitive)]
    fn tls_cache(cx: &mut Cx, _: Value, context: Gc<Context>, der: Bytes, adds: bool) -> Result<bool> {
        let session = read_session(cx, &der)?;
        // SAFETY: the session is new, so no other context has it.
        let has_changed = unsafe {
            if adds { context.settings.add_session(&session) } else { context.settings.remove_session(&session) }
        };
        raising(cx, ERROR, "", Ok(has_changed))
    }

    /// Its id, its time and its timeout.
    #[method(primitive)]
    fn session_facts(cx: &mut Cx, _: Value, der: Bytes) -> Result<(Bytes, (i64, i64))> {
        let session = read_session(cx, &der)?;
        Ok((Bytes(session.id().to_vec()), (session.time(), session.timeout())))
    }

    #[method(primitive)]
    fn session_with_times(cx: &mut Cx, _: Value, der: Bytes, time: i64, timeout: Int) -> Result<Bytes> {
        let session = read_session(cx, &der)?;
        attempt(cx, SESSION_ERROR, "i2d_SSL_SESSION", || {
            // SAFETY: the session is alive, and not shared.
            unsafe {
                ffi::SSL_SESSION_set_time(session.as_ptr(), time);
                ffi::SSL_SESSION_set_timeout(session.as_ptr(), timeout.0.into());
            }
            session.to_der().map(Bytes)
        })
    }
}

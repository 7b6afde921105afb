//! A TLS connection. No step blocks: it tells Ruby what to wait for, and Ruby waits through the scheduler.

use std::ffi::{c_char, c_int, c_uint};
use std::io::{self, Read, Write};
use std::ptr::{null, null_mut};

use foreign_types::{ForeignType, ForeignTypeRef};
use lazuli_interp::{Block, Cx, Gc, IntoValue, Mutable, Native, Result, Str, Trace, Value, methods, raise};
use openssl::ssl::{self, ErrorCode, Ssl, SslRef, SslStream};
use openssl::stack::StackRef;
use openssl::x509::X509Name;

use super::arguments::{Bytes, Int, Length, Maybe, Text, encode_chain};
use super::callback::Caller;
use super::context::{self, Context, ERROR};
use super::keys::Key;
use super::store::CALLER_SLOT;
use super::{check, ffi, handle, list, mutable_handle, queued_errors, raising, reason};
use crate::support;

/// The most that one record holds.
const RECORD: usize = 16 << 10;
const GET_PEER_TMP_KEY: c_int = 109;
const SET_DH_AUTO: c_int = 118;
const GET_NEGOTIATED_GROUP: c_int = 134;
/// OpenSSL knows these two since 3.5, and answers nothing before.
const GET_SIGNATURE_NAME: c_int = 140;
const GET_PEER_SIGNATURE_NAME: c_int = 141;

/// The socket's descriptor, which Ruby passes anew for each step, since a script may close or reopen the socket.
struct Transport(c_int);

fn transferred(count: isize) -> io::Result<usize> {
    usize::try_from(count).map_err(|_| io::Error::last_os_error())
}

impl Read for Transport {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the room is as long as is claimed.
        transferred(unsafe { libc::recv(self.0, room.as_mut_ptr().cast(), room.len(), libc::MSG_DONTWAIT) })
    }
}

impl Write for Transport {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the bytes are as long as is claimed.
        transferred(unsafe {
            libc::send(self.0, bytes.as_ptr().cast(), bytes.len(), libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Trace)]
struct Connection {
    /// A step takes it while it runs, so that its callbacks cannot start another.
    #[trace(unsafe_skip)]
    stream: Option<SslStream<Transport>>,
    /// The stream's, for the questions that a callback may ask.
    #[trace(unsafe_skip)]
    ssl: *mut ffi::SSL,
}

impl Native for Connection {
    fn external_bytes(&self) -> usize {
        48 << 10
    }
}

impl Connection {
    fn ssl(&self) -> &SslRef {
        // SAFETY: the stream is here, or with a step that is stopped in a callback and will bring it back.
        unsafe { SslRef::from_ptr(self.ssl) }
    }
}

fn busy(cx: &mut Cx) -> lazuli_interp::Thrown {
    support::error(cx, "OpenSSL::SSL::SSLError", "the connection is running a callback")
}

/// Changes a connection that is between steps.
fn edit(
    cx: &mut Cx,
    connection: Mutable<Connection>,
    step: &str,
    change: impl FnOnce(*mut ffi::SSL) -> i64,
) -> Result<()> {
    let Some(stream) = &connection.write(cx).stream else { return Err(busy(cx)) };
    let status = change(stream.ssl().as_ptr());
    raising(cx, ERROR, step, check(status))
}

/// The result, or `:wait_readable`, `:wait_writable` or `:closed`, or an Array of the code, the errno, the reason and the
/// errors of a failure. The block gets the events.
fn step<T: IntoValue>(
    cx: &mut Cx,
    (connection, fd, block): (Mutable<Connection>, Int, Block),
    work: impl FnOnce(&mut SslStream<Transport>) -> Result<T, ssl::Error>,
) -> Result<Value> {
    let Some(mut stream) = connection.write(cx).stream.take() else { return Err(busy(cx)) };
    stream.get_mut().0 = fd.0;
    let ssl = stream.ssl().as_ptr();
    // SAFETY: the connection forgets its caller before that goes.
    let outcome = Caller::lend(cx, Some(block), |caller| unsafe {
        ffi::SSL_set_ex_data(ssl, CALLER_SLOT, caller);
        let outcome = work(&mut stream);
        ffi::SSL_set_ex_data(ssl, CALLER_SLOT, null_mut());
        ffi::ERR_clear_error();
        outcome
    });
    connection.write(cx).stream = Some(stream);
    let error = match outcome? {
        Ok(result) => return Ok(result.into_value(cx)),
        Err(error) => error,
    };
    Ok(match error.code() {
        ErrorCode::WANT_READ => cx.intern("wait_readable").value(),
        ErrorCode::WANT_WRITE => cx.intern("wait_writable").value(),
        ErrorCode::ZERO_RETURN => cx.intern("closed").value(),
        code => {
            let errors = error.ssl_error().cloned().unwrap_or_else(queued_errors);
            let errno = error.io_error().and_then(io::Error::raw_os_error).unwrap_or(0);
            let reason = errors.errors().last().map(reason);
            cx.array(&[
                code.as_raw().into_value(cx),
                errno.into_value(cx),
                reason.into_value(cx),
                list(cx, &errors).value(),
            ])
            .value()
        }
    })
}

fn finished_message(read: impl Fn(&mut [u8]) -> usize) -> Option<Bytes> {
    let mut room = [0; 128];
    let length = read(&mut room).min(room.len());
    (length > 0).then(|| Bytes(room[..length].to_vec()))
}

/// What the `openssl` crate cannot ask.
fn raw_fact(cx: &Cx, ssl: &SslRef, name: &[u8]) -> Option<Value> {
    let raw = ssl.as_ptr();
    // SAFETY: the connection is alive. What it lends is copied, and the one key that it gives is adopted.
    unsafe {
        let signature = |command| {
            let mut name: *const c_char = null();
            ffi::SSL_ctrl(raw, command, 0, (&raw mut name).cast());
            ffi::text(name).into_value(cx)
        };
        Some(match name {
            b"client_ca" => {
                let names = ffi::SSL_get_client_CA_list(raw).as_mut().map(|it| StackRef::<X509Name>::from_ptr(it));
                names
                    .map(|all| all.iter().filter_map(|it| it.to_der().ok()).map(Bytes).collect::<Vec<_>>())
                    .into_value(cx)
            }
            b"npn_protocol" => {
                let (mut start, mut length): (_, c_uint) = (null(), 0);
                ffi::SSL_get0_next_proto_negotiated(raw, &mut start, &mut length);
                (length > 0).then(|| ffi::copied(start, length as usize)).into_value(cx)
            }
            b"tmp_key" => {
                let mut key: *mut ffi::EVP_PKEY = null_mut();
                ffi::SSL_ctrl(raw, GET_PEER_TMP_KEY, 0, (&raw mut key).cast());
                Key::adopt(key).ok().map(|key| handle(cx, key)).into_value(cx)
            }
            b"group" if ssl.is_init_finished() && ssl.session().is_some() => {
                let id = ffi::SSL_ctrl(raw, GET_NEGOTIATED_GROUP, 0, null_mut()) as c_int;
                ffi::text(ffi::SSL_group_to_name(raw, id)).into_value(cx)
            }
            b"sigalg" => signature(GET_SIGNATURE_NAME),
            b"peer_sigalg" => signature(GET_PEER_SIGNATURE_NAME),
            _ => return None,
        })
    }
}

#[methods("Kernel")]
impl Connections {
    #[method(primitive)]
    fn tls_connection(cx: &mut Cx, _: Value, context: Gc<Context>) -> Result<Mutable<Connection>> {
        let stream = Ssl::new(&context.settings).and_then(|ssl| SslStream::new(ssl, Transport(-1)));
        let stream = raising(cx, ERROR, "SSL_new", stream)?;
        Ok(mutable_handle(cx, Connection { ssl: stream.ssl().as_ptr(), stream: Some(stream) }))
    }

    #[method(primitive)]
    fn tls_handshake(
        cx: &mut Cx,
        _: Value,
        connection: Mutable<Connection>,
        fd: Int,
        accepts: bool,
        block: Block,
    ) -> Result<Value> {
        step(cx, (connection, fd, block), |stream| if accepts { stream.accept() } else { stream.connect() })
    }

    #[method(primitive)]
    fn tls_read(
        cx: &mut Cx,
        _: Value,
        connection: Mutable<Connection>,
        fd: Int,
        most: i64,
        block: Block,
    ) -> Result<Value> {
        let Ok(most) = usize::try_from(most) else {
            raise!(cx, ArgumentError, "negative string size (or size too big)")
        };
        step(cx, (connection, fd, block), |stream| {
            let mut room = vec![0; most.min(RECORD)];
            let count = stream.ssl_read(&mut room)?;
            room.truncate(count);
            Ok(Bytes(room))
        })
    }

    /// Writes at most one record.
    #[method(primitive)]
    fn tls_write(
        cx: &mut Cx,
        _: Value,
        connection: Mutable<Connection>,
        fd: Int,
        text: Str,
        block: Block,
    ) -> Result<Value> {
        let part = text.as_bytes(cx)[..text.len().min(RECORD)].to_vec();
        step(cx, (connection, fd, block), |stream| stream.ssl_write(&part))
    }

    #[method(primitive)]
    fn tls_shut_down(cx: &mut Cx, _: Value, connection: Mutable<Connection>, fd: Int, block: Block) -> Result<Value> {
        step(cx, (connection, fd, block), |stream| stream.shutdown().map(drop))
    }

    #[method(primitive)]
    fn tls_set_host(cx: &mut Cx, _: Value, connection: Mutable<Connection>, name: Maybe<Text>) -> Result<()> {
        // SAFETY: the name is null or ends in one, and is copied.
        edit(cx, connection, "SSL_set_tlsext_host_name", |ssl| unsafe {
            ffi::SSL_set_tlsext_host_name(ssl, name.as_ptr().cast_mut())
        })
    }

    #[method(primitive)]
    fn tls_resume(cx: &mut Cx, _: Value, connection: Mutable<Connection>, der: Bytes) -> Result<()> {
        let session = context::read_session(cx, &der)?;
        // SAFETY: the session is new, so no other context has it. The connection takes its own reference.
        edit(cx, connection, "SSL_set_session", |ssl| unsafe { ffi::SSL_set_session(ssl, session.as_ptr()) }.into())
    }

    #[method(primitive)]
    fn tls_use_dh(cx: &mut Cx, _: Value, connection: Mutable<Connection>, key: Gc<Key>) -> Result<()> {
        let reference = key.0.clone();
        // SAFETY: both are alive, and the connection takes the reference if it succeeds.
        edit(cx, connection, "SSL_set0_tmp_dh_pkey", |ssl| unsafe {
            ffi::SSL_ctrl(ssl, SET_DH_AUTO, 0, null_mut());
            ffi::SSL_set0_tmp_dh_pkey(ssl, reference.as_ptr()).into()
        })?;
        std::mem::forget(reference);
        Ok(())
    }

    #[method(primitive)]
    fn tls_export_secret(
        cx: &mut Cx,
        _: Value,
        connection: Mutable<Connection>,
        label: Bytes,
        length: Length,
        salt: Maybe<Bytes>,
    ) -> Result<Bytes> {
        let (ssl, mut secret) = (connection.read(cx).ssl(), vec![0; length.0]);
        let outcome = check(ssl.is_init_finished()).and_then(|()| {
            ssl.export_keying_material(&mut secret, &String::from_utf8_lossy(&label), salt.0.as_deref())
        });
        raising(cx, ERROR, "SSL_export_keying_material", outcome).map(|()| Bytes(secret))
    }

    /// Certificates, names and sessions come as DER.
    #[method(primitive)]
    fn tls_fact(cx: &mut Cx, _: Value, connection: Mutable<Connection>, name: Text) -> Result<Value> {
        let ssl = connection.read(cx).ssl();
        let fact = match name.to_bytes() {
            b"alpn_protocol" => ssl.selected_alpn_protocol().map(|it| Bytes(it.to_vec())).into_value(cx),
            b"cert" => ssl.certificate().and_then(|it| it.to_der().ok()).map(Bytes).into_value(cx),
            b"cipher" => ssl.current_cipher().map(|it| context::describe(cx, it)).into_value(cx),
            b"finished_message" => finished_message(|room| ssl.finished(room)).into_value(cx),
            b"peer_cert" => ssl.peer_certificate().and_then(|it| it.to_der().ok()).map(Bytes).into_value(cx),
            b"peer_cert_chain" => ssl.peer_cert_chain().map(encode_chain).into_value(cx),
            b"peer_finished_message" => finished_message(|room| ssl.peer_finished(room)).into_value(cx),
            b"pending" => ssl.pending().into_value(cx),
            b"session" => ssl.session().and_then(|it| it.to_der().ok()).map(Bytes).into_value(cx),
            b"session_reused" => ssl.session_reused().into_value(cx),
            b"ssl_version" => ssl.version_str().into_value(cx),
            b"state" => (ssl.state_string(), ssl.state_string_long()).into_value(cx),
            b"verify_result" => ssl.verify_result().as_raw().into_value(cx),
            other => raw_fact(cx, ssl, other).into_value(cx),
        };
        raising(cx, ERROR, "", Ok(fact))
    }
}

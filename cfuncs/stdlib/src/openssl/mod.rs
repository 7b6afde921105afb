//! `openssl`: the primitives that its Ruby half is written on.
//!
//! Certificates, requests, names, sessions and the like are Ruby objects that hold DER. They cross to OpenSSL as bytes,
//! which it parses for each use. That costs a parse, but no script can change or free what OpenSSL points to. Only what
//! has no faithful encoding stays native: keys, running digests and ciphers, curves, stores and connections.

mod arguments;
mod callback;
mod cipher;
mod config;
mod connection;
mod context;
mod curves;
mod documents;
mod fetched;
mod ffi;
mod handshake;
mod hashing;
mod hmac;
mod key_operations;
mod keys;
mod messages;
mod numbers;
mod store;

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Array, Core, Cx, Gc, Mutable, Native, Result, Thrown, Value, methods};
use openssl::error::{Error, ErrorStack};

use self::arguments::Text;
use crate::support;

/// What a call of OpenSSL gives.
type Outcome<T> = Result<T, ErrorStack>;

pub fn define(cx: &mut Cx) -> Result<()> {
    openssl::init();
    let tables = [
        Library::METHODS,
        cipher::Ciphers::METHODS,
        config::Configs::METHODS,
        connection::Connections::METHODS,
        context::Contexts::METHODS,
        curves::Curves::METHODS,
        documents::Documents::METHODS,
        hashing::Hashes::METHODS,
        key_operations::KeyOperations::METHODS,
        keys::Keys::METHODS,
        messages::Messages::METHODS,
        numbers::Numbers::METHODS,
        store::Stores::METHODS,
    ];
    for table in tables {
        cx.define_builtins(table);
    }
    Ok(())
}

/// Empties OpenSSL's queue. An error may quote a script's bytes, and the `openssl` crate panics unless those are UTF-8, so
/// each is put back as text first. For the same reason, that crate is given only names that are ASCII.
fn queued_errors() -> ErrorStack {
    /// Less than what OpenSSL would cut off in the middle of a character.
    const LONGEST_DETAIL: usize = 900;
    let mut entries = Vec::new();
    // SAFETY: each text ends in a null, and is copied before the next call. OpenSSL copies them in turn.
    unsafe {
        let (mut function, mut detail, mut flags) = (null(), null(), 0);
        while let code @ 1.. = ffi::ERR_get_error_all(null_mut(), null_mut(), &mut function, &mut detail, &mut flags) {
            let mut detail = ffi::text(detail).filter(|_| flags & ffi::ERR_TXT_STRING != 0).unwrap_or_default();
            detail.truncate(detail.floor_char_boundary(LONGEST_DETAIL));
            entries.push((
                code,
                [ffi::text(function).unwrap_or_default(), detail].map(|it| CString::new(it).unwrap_or_default()),
            ));
        }
        for (code, [function, detail]) in entries {
            ffi::ERR_new();
            ffi::ERR_set_debug(c"".as_ptr(), 0, function.as_ptr());
            ffi::ERR_set_error(ffi::ERR_GET_LIB(code), ffi::ERR_GET_REASON(code), c"%s".as_ptr(), detail.as_ptr());
        }
    }
    ErrorStack::get()
}

/// For the functions that give a positive number when they succeed.
fn check(status: impl Into<i64>) -> Outcome<()> {
    if status.into() > 0 { Ok(()) } else { Err(queued_errors()) }
}

/// For the functions that give 1 for yes, 0 for no, and less when they fail.
fn verdict(status: c_int) -> Outcome<bool> {
    let errors = queued_errors();
    if status < 0 { Err(errors) } else { Ok(status > 0) }
}

/// Raises `OpenSSL::{class}` for a failure. Ruby's threads share OpenSSL's queue of errors, so it is left empty.
fn raising<T>(cx: &mut Cx, class: &str, step: &str, outcome: Outcome<T>) -> Result<T> {
    // SAFETY: the calls take nothing. Looking costs far less than clearing.
    unsafe {
        if ffi::ERR_peek_last_error() != 0 {
            ffi::ERR_clear_error();
        }
    }
    outcome.map_err(|errors| failure(cx, class, step, &errors))
}

/// `raising`, for work that needs no context.
fn attempt<T>(cx: &mut Cx, class: &str, step: &str, work: impl FnOnce() -> Outcome<T>) -> Result<T> {
    raising(cx, class, step, work())
}

#[cold]
fn failure(cx: &mut Cx, class: &str, step: &str, errors: &ErrorStack) -> Thrown {
    let parts = [Some(step.to_owned()).filter(|it| !it.is_empty()), errors.errors().last().map(reason)];
    let message = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
    let (class, listed) = (support::error_class(cx, &format!("OpenSSL::{class}")), list(cx, errors));
    cx.error_with(class, message, &[("errors", listed.value())])
}

fn reason(error: &Error) -> String {
    let reason = error.reason().unwrap_or("unknown error");
    match error.data() {
        Some(data) if !data.is_empty() => format!("{reason} ({data})"),
        _ => reason.to_owned(),
    }
}

fn list(cx: &Cx, errors: &ErrorStack) -> Array {
    cx.array_from(errors.errors().iter().map(|error| {
        let (library, function) = (error.library().unwrap_or_default(), error.function().unwrap_or_default());
        cx.string(format!("error:{:08X}:{library}:{function}:{}", error.code(), reason(error)))
    }))
}

/// A cell for a hidden variable of the Ruby half.
fn handle<T: Native>(cx: &Cx, data: T) -> Gc<T> {
    cx.new_native(cx.core(Core::Object), data)
}

fn mutable_handle<T: Native>(cx: &Cx, data: T) -> Mutable<T> {
    cx.new_mutable(cx.core(Core::Object), data)
}

#[methods("Kernel")]
impl Library {
    #[method(primitive)]
    fn ssl_version(_: &Cx, _: Value) -> (&'static str, i64) {
        (openssl::version::version(), openssl::version::number())
    }

    #[method(primitive)]
    fn ssl_folder(_: &Cx, _: Value) -> &'static str {
        openssl::version::dir().split('"').nth(1).unwrap_or_default()
    }

    #[method(primitive)]
    fn ssl_errors(cx: &Cx, _: Value) -> Array {
        list(cx, &queued_errors())
    }

    #[method(primitive)]
    fn ssl_is_fips(_: &Cx, _: Value) -> bool {
        // SAFETY: null stands for the default library context.
        unsafe { ffi::EVP_default_properties_is_fips_enabled(null_mut()) == 1 }
    }

    /// A provider serves the whole process, and stays loaded since other VMs may be using its algorithms.
    #[method(primitive)]
    fn ssl_load_provider(cx: &mut Cx, _: Value, name: Text) -> Result<()> {
        host::require(cx, Grant::WholeProcess)?;
        let step = format!("Failed to load {name} provider");
        let provider = openssl::provider::Provider::try_load(None, &name.to_ascii(), true);
        raising(cx, "Provider::ProviderError", &step, provider).map(std::mem::forget)
    }
}

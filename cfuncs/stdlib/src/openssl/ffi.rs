//! `openssl-sys`, the functions that it leaves out, and owners for the pointers that the `openssl` crate has none for.

#![allow(clippy::upper_case_acronyms, non_camel_case_types)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uchar, c_uint, c_ulong, c_void};
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

pub use openssl_sys::*;

use super::arguments::Bytes;
use super::{Outcome, check, queued_errors};

pub enum ASN1_ITEM {}
pub enum NETSCAPE_SPKI {}
pub enum TS_REQ {}
pub enum TS_RESP {}
pub enum TS_TST_INFO {}
pub enum TS_VERIFY_CTX {}

#[repr(C)]
pub struct OBJ_NAME {
    kind: c_int,
    alias: c_int,
    pub name: *const c_char,
}

#[repr(C)]
pub struct CONF_VALUE {
    section: *const c_char,
    pub name: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct EC_builtin_curve {
    pub nid: c_int,
    pub comment: *const c_char,
}

pub type Reader<T> = unsafe extern "C" fn(*mut *mut T, *mut *const c_uchar, c_long) -> *mut T;
type ClientCertCallback = unsafe extern "C" fn(*mut SSL, *mut *mut X509, *mut *mut EVP_PKEY) -> c_int;

unsafe extern "C" {
    pub fn ASN1_ITEM_lookup(name: *const c_char) -> *const ASN1_ITEM;
    pub fn ASN1_item_d2i(
        into: *mut *mut c_void,
        from: *mut *const u8,
        length: c_long,
        item: *const ASN1_ITEM,
    ) -> *mut c_void;
    pub fn ASN1_item_free(value: *mut c_void, item: *const ASN1_ITEM);
    pub fn ASN1_item_i2d_bio(item: *const ASN1_ITEM, out: *mut BIO, value: *const c_void) -> c_int;
    pub fn ECPKParameters_print(out: *mut BIO, group: *const EC_GROUP, indent: c_int) -> c_int;
    pub fn EC_GROUP_cmp(one: *const EC_GROUP, other: *const EC_GROUP, scratch: *mut BN_CTX) -> c_int;
    pub fn EC_GROUP_get0_seed(group: *const EC_GROUP) -> *const u8;
    pub fn EC_GROUP_get_point_conversion_form(group: *const EC_GROUP) -> c_int;
    pub fn EC_GROUP_get_seed_len(group: *const EC_GROUP) -> usize;
    pub fn EC_GROUP_set_point_conversion_form(group: *mut EC_GROUP, form: c_int);
    pub fn EC_GROUP_set_seed(group: *mut EC_GROUP, seed: *const u8, length: usize) -> usize;
    pub fn EC_get_builtin_curves(into: *mut EC_builtin_curve, room: usize) -> usize;
    pub fn EVP_CIPHER_get0_name(cipher: *const EVP_CIPHER) -> *const c_char;
    pub fn EVP_CipherFinal_ex(context: *mut EVP_CIPHER_CTX, out: *mut u8, length: *mut c_int) -> c_int;
    pub fn EVP_MD_get0_name(digest: *const EVP_MD) -> *const c_char;
    pub fn EVP_PKEY_CTX_ctrl_str(context: *mut EVP_PKEY_CTX, name: *const c_char, value: *const c_char) -> c_int;
    pub fn EVP_PKEY_CTX_get_app_data(context: *mut EVP_PKEY_CTX) -> *mut c_void;
    pub fn EVP_PKEY_CTX_get_keygen_info(context: *mut EVP_PKEY_CTX, index: c_int) -> c_int;
    pub fn EVP_PKEY_CTX_set_app_data(context: *mut EVP_PKEY_CTX, data: *mut c_void);
    pub fn EVP_PKEY_CTX_set_cb(context: *mut EVP_PKEY_CTX, call: unsafe extern "C" fn(*mut EVP_PKEY_CTX) -> c_int);
    pub fn EVP_PKEY_get0_type_name(key: *const EVP_PKEY) -> *const c_char;
    pub fn NCONF_get_section(config: *const CONF, section: *const c_char) -> *mut OPENSSL_STACK;
    pub fn NCONF_get_section_names(config: *const CONF) -> *mut OPENSSL_STACK;
    pub fn NCONF_load_bio(config: *mut CONF, from: *mut BIO, line: *mut c_long) -> c_int;
    pub fn NETSCAPE_SPKI_print(out: *mut BIO, spki: *mut NETSCAPE_SPKI) -> c_int;
    pub fn NETSCAPE_SPKI_verify(spki: *mut NETSCAPE_SPKI, key: *mut EVP_PKEY) -> c_int;
    pub fn OBJ_NAME_do_all_sorted(
        kind: c_int,
        call: unsafe extern "C" fn(*const OBJ_NAME, *mut c_void),
        data: *mut c_void,
    );
    pub fn OBJ_txt2nid(name: *const c_char) -> c_int;
    pub fn OCSP_request_verify(
        request: *mut OCSP_REQUEST,
        others: *mut stack_st_X509,
        store: *mut X509_STORE,
        flags: c_ulong,
    ) -> c_int;
    pub fn PKCS7_print_ctx(out: *mut BIO, message: *const PKCS7, indent: c_int, style: *const c_void) -> c_int;
    pub fn RAND_add(bytes: *const c_void, length: c_int, entropy: f64);
    pub fn SSL_CTX_flush_sessions(context: *mut SSL_CTX, time: c_long);
    pub fn SSL_CTX_get_ciphers(context: *const SSL_CTX) -> *mut stack_st_SSL_CIPHER;
    pub fn SSL_CTX_set1_cert_store(context: *mut SSL_CTX, store: *mut X509_STORE);
    pub fn SSL_CTX_set_client_cert_cb(context: *mut SSL_CTX, call: ClientCertCallback);
    pub fn SSL_CTX_set_info_callback(context: *mut SSL_CTX, call: unsafe extern "C" fn(*const SSL, c_int, c_int));
    pub fn SSL_CTX_set_timeout(context: *mut SSL_CTX, seconds: c_long) -> c_long;
    pub fn SSL_SESSION_print(out: *mut BIO, session: *const SSL_SESSION) -> c_int;
    pub fn SSL_SESSION_set_time(session: *mut SSL_SESSION, time: c_long) -> c_long;
    pub fn SSL_SESSION_set_timeout(session: *mut SSL_SESSION, seconds: c_long) -> c_long;
    pub fn SSL_get_client_CA_list(ssl: *const SSL) -> *mut stack_st_X509_NAME;
    pub fn SSL_group_to_name(ssl: *mut SSL, id: c_int) -> *const c_char;
    pub fn TS_REQ_free(request: *mut TS_REQ);
    pub fn TS_REQ_print_bio(out: *mut BIO, request: *mut TS_REQ) -> c_int;
    pub fn TS_REQ_to_TS_VERIFY_CTX(request: *mut TS_REQ, into: *mut TS_VERIFY_CTX) -> *mut TS_VERIFY_CTX;
    pub fn TS_RESP_free(response: *mut TS_RESP);
    pub fn TS_RESP_get_token(response: *mut TS_RESP) -> *mut PKCS7;
    pub fn TS_RESP_print_bio(out: *mut BIO, response: *mut TS_RESP) -> c_int;
    pub fn TS_RESP_verify_response(context: *mut TS_VERIFY_CTX, response: *mut TS_RESP) -> c_int;
    pub fn TS_RESP_verify_signature(
        token: *mut PKCS7,
        others: *mut stack_st_X509,
        store: *mut X509_STORE,
        signer: *mut *mut X509,
    ) -> c_int;
    pub fn TS_TST_INFO_free(info: *mut TS_TST_INFO);
    pub fn TS_TST_INFO_print_bio(out: *mut BIO, info: *mut TS_TST_INFO) -> c_int;
    pub fn TS_VERIFY_CTX_free(context: *mut TS_VERIFY_CTX);
    pub fn X509_CRL_print(out: *mut BIO, list: *mut X509_CRL) -> c_int;
    pub fn X509_NAME_hash_ex(
        name: *const X509_NAME,
        library: *mut OSSL_LIB_CTX,
        query: *const c_char,
        ok: *mut c_int,
    ) -> c_ulong;
    pub fn X509_NAME_print_ex(out: *mut BIO, name: *const X509_NAME, indent: c_int, flags: c_ulong) -> c_int;
    pub fn X509_STORE_CTX_get0_current_crl(context: *const X509_STORE_CTX) -> *mut X509_CRL;
    pub fn X509_STORE_CTX_set_ex_data(context: *mut X509_STORE_CTX, index: c_int, data: *mut c_void) -> c_int;
    pub fn X509_STORE_CTX_set_flags(context: *mut X509_STORE_CTX, flags: c_ulong);
    pub fn X509_STORE_CTX_set_purpose(context: *mut X509_STORE_CTX, purpose: c_int) -> c_int;
    pub fn X509_STORE_CTX_set_time(context: *mut X509_STORE_CTX, flags: c_ulong, time: libc::time_t);
    pub fn X509_STORE_CTX_set_trust(context: *mut X509_STORE_CTX, trust: c_int) -> c_int;
    pub fn X509_STORE_CTX_set_verify_cb(
        context: *mut X509_STORE_CTX,
        call: extern "C" fn(c_int, *mut X509_STORE_CTX) -> c_int,
    );
    pub fn X509_STORE_add_crl(store: *mut X509_STORE, list: *mut X509_CRL) -> c_int;
    pub fn X509_STORE_get0_param(store: *const X509_STORE) -> *mut X509_VERIFY_PARAM;
    pub fn X509_STORE_load_file(store: *mut X509_STORE, path: *const c_char) -> c_int;
    pub fn X509_STORE_load_path(store: *mut X509_STORE, path: *const c_char) -> c_int;
    pub fn d2i_ECPKParameters(into: *mut *mut EC_GROUP, from: *mut *const u8, length: c_long) -> *mut EC_GROUP;
    pub fn d2i_TS_REQ(into: *mut *mut TS_REQ, from: *mut *const u8, length: c_long) -> *mut TS_REQ;
    pub fn d2i_TS_RESP(into: *mut *mut TS_RESP, from: *mut *const u8, length: c_long) -> *mut TS_RESP;
    pub fn d2i_TS_TST_INFO(into: *mut *mut TS_TST_INFO, from: *mut *const u8, length: c_long) -> *mut TS_TST_INFO;
    pub fn i2d_ECPKParameters(group: *const EC_GROUP, out: *mut *mut u8) -> c_int;
}

/// A pointer that is freed when this is dropped.
pub struct Owned<T> {
    pointer: NonNull<T>,
    free: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` must be null, which is a failure, or the caller's to free with `free`.
    pub unsafe fn new(pointer: *mut T, free: unsafe extern "C" fn(*mut T)) -> Outcome<Owned<T>> {
        non_null(pointer).map(|pointer| Owned { pointer, free })
    }

    /// # Safety
    /// `read` must be a `d2i_` function, and `free` must free what it makes.
    pub unsafe fn decode(der: &[u8], read: Reader<T>, free: unsafe extern "C" fn(*mut T)) -> Outcome<Owned<T>> {
        // SAFETY: the input is as long as is claimed.
        unsafe { Owned::new(read(null_mut(), &mut der.as_ptr(), der.len() as c_long), free) }
    }

    pub fn as_ptr(&self) -> *mut T {
        self.pointer.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that it is ours.
        unsafe { (self.free)(self.as_ptr()) }
    }
}

pub fn non_null<T>(pointer: *mut T) -> Outcome<NonNull<T>> {
    NonNull::new(pointer).ok_or_else(queued_errors)
}

/// A stream that reads a slice.
pub struct Input<'a>(Owned<BIO>, PhantomData<&'a [u8]>);

impl<'a> Input<'a> {
    pub fn new(bytes: &'a Bytes) -> Outcome<Input<'a>> {
        // SAFETY: the bytes are as long as is claimed, and outlive the stream.
        let stream = unsafe { Owned::new(BIO_new_mem_buf(bytes.as_ptr().cast(), bytes.length()), BIO_free_all) }?;
        Ok(Input(stream, PhantomData))
    }

    pub fn as_ptr(&self) -> *mut BIO {
        self.0.as_ptr()
    }
}

/// What `write` puts in a stream. It gives a positive number if it succeeds.
pub fn written(write: impl FnOnce(*mut BIO) -> c_int) -> Outcome<Bytes> {
    // SAFETY: the stream is new.
    let stream = unsafe { Owned::new(BIO_new(BIO_s_mem()), BIO_free_all) }?;
    check(write(stream.as_ptr()))?;
    Ok(contents(&stream))
}

/// Those of a memory stream.
pub fn contents(stream: &Owned<BIO>) -> Bytes {
    let mut start = null_mut();
    // SAFETY: a memory stream tells where its contents are, and any other has no length.
    unsafe {
        let length = BIO_get_mem_data(stream.as_ptr(), &mut start);
        copied(start.cast(), length.max(0) as usize)
    }
}

/// # Safety
/// Unless `length` is 0, that many bytes must be at `start`.
pub unsafe fn copied(start: *const u8, length: usize) -> Bytes {
    // SAFETY: the caller's promise.
    Bytes(if length == 0 { Vec::new() } else { unsafe { std::slice::from_raw_parts(start, length) }.to_vec() })
}

/// # Safety
/// `start` must be null, or end in a null.
pub unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

/// For a function that tells the room it needs when it is given none, and then fills that room.
pub fn measured(mut fill: impl FnMut(*mut u8, &mut usize) -> c_int) -> Outcome<Bytes> {
    let mut length = 0;
    check(fill(null_mut(), &mut length))?;
    let mut room = vec![0; length];
    check(fill(room.as_mut_ptr(), &mut length))?;
    room.truncate(length);
    Ok(Bytes(room))
}

/// The names of the digests (1) or of the ciphers (2), aliases included.
pub fn algorithm_names(kind: c_uint) -> Vec<String> {
    unsafe extern "C" fn add(entry: *const OBJ_NAME, names: *mut c_void) {
        // SAFETY: OpenSSL passes an entry, and the list below.
        unsafe { (*names.cast::<Vec<String>>()).extend(text((*entry).name)) }
    }
    const ADD_ALL_CIPHERS_AND_DIGESTS: u64 = 0x4 | 0x8;
    let mut names = Vec::<String>::new();
    // SAFETY: the list outlives the call.
    unsafe {
        OPENSSL_init_ssl(ADD_ALL_CIPHERS_AND_DIGESTS, std::ptr::null());
        OBJ_NAME_do_all_sorted(kind as c_int, add, (&raw mut names).cast());
    }
    names
}

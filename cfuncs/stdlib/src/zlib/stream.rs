//! A safe interface to zlib itself. Its Rust ports compress to other bytes than CRuby does.

use std::ffi::{CStr, c_uint, c_void};
use std::ptr::null_mut;

use libz_sys as sys;

/// One of zlib's `Z_` results.
pub type Code = i32;

pub struct Stream {
    /// zlib's state points back to it, so it stays behind a raw pointer.
    raw: *mut sys::z_stream,
    pub is_deflating: bool,
    /// It deflates at a level above 0.
    pub is_compressing: bool,
}

unsafe extern "C" fn allocate(_: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::malloc(count as usize * size as usize) }
}

unsafe extern "C" fn release(_: *mut c_void, memory: *mut c_void) {
    // SAFETY: zlib frees only what `allocate` gave it.
    unsafe { libc::free(memory) }
}

unsafe extern "C" {
    fn inflateSyncPoint(stream: *mut sys::z_stream) -> Code;
}

/// zlib counts in 32 bits.
const MAX_LEN: usize = 1 << 30;
const SIZE: i32 = size_of::<sys::z_stream>() as i32;

impl Stream {
    fn new(is_deflating: bool, initialize: impl FnOnce(*mut sys::z_stream) -> Code) -> Result<Stream, Code> {
        let raw = Box::into_raw(Box::new(sys::z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: release,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        }));
        let stream = Stream { raw, is_deflating, is_compressing: false };
        match initialize(raw) {
            sys::Z_OK => Ok(stream),
            code => Err(code),
        }
    }

    pub fn deflating([level, bits, memory, strategy]: [i32; 4]) -> Result<Stream, Code> {
        // SAFETY: the stream is blank, and zlib checks the numbers.
        let mut stream = Stream::new(true, |raw| unsafe {
            sys::deflateInit2_(raw, level, sys::Z_DEFLATED, bits, memory, strategy, sys::zlibVersion(), SIZE)
        })?;
        stream.is_compressing = level != 0;
        Ok(stream)
    }

    pub fn inflating(bits: i32) -> Result<Stream, Code> {
        // SAFETY: as in `deflating`.
        Stream::new(false, |raw| unsafe { sys::inflateInit2_(raw, bits, sys::zlibVersion(), SIZE) })
    }

    pub fn copy(&self) -> Result<Stream, Code> {
        let copy = if self.is_deflating { sys::deflateCopy } else { sys::inflateCopy };
        // SAFETY: the source is initialized in that direction.
        let mut stream = Stream::new(self.is_deflating, |raw| unsafe { copy(raw, self.raw) })?;
        stream.is_compressing = self.is_compressing;
        Ok(stream)
    }

    /// Starts anew with the same settings and memory.
    pub fn reset(&mut self) -> Code {
        let reset = if self.is_deflating { sys::deflateReset } else { sys::inflateReset };
        // SAFETY: the stream is initialized in that direction.
        unsafe { reset(self.raw) }
    }

    /// Frees its state. Whatever is asked of it afterwards fails with `Z_STREAM_ERROR`.
    pub fn end(&mut self) {
        let end = if self.is_deflating { sys::deflateEnd } else { sys::inflateEnd };
        // SAFETY: every function of zlib refuses a stream that has no state.
        unsafe { end(self.raw) };
    }

    pub fn is_at_sync_point(&self) -> bool {
        // SAFETY: the stream is initialized for inflating, and is only read.
        !self.is_deflating && unsafe { inflateSyncPoint(self.raw) } == 1
    }

    pub fn fields(&self) -> &sys::z_stream {
        // SAFETY: zlib writes to it only in calls that borrow `self` mutably.
        unsafe { &*self.raw }
    }

    pub fn message(&self) -> Option<&'static CStr> {
        let message = self.fields().msg;
        // SAFETY: zlib's messages are static C strings.
        (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) })
    }

    /// Lends the buffers to `call`, and returns its result with how much it read and how much it wrote.
    fn lend(
        &mut self,
        input: &[u8],
        room: &mut [u8],
        call: impl FnOnce(*mut sys::z_stream) -> Code,
    ) -> (Code, usize, usize) {
        let (raw, lens) = (self.raw, [input.len(), room.len()].map(|len| len.min(MAX_LEN) as c_uint));
        // SAFETY: the stream is ours, zlib only reads the input, and the lengths are zero again before the loans end.
        unsafe {
            ((*raw).next_in, (*raw).next_out) = (input.as_ptr().cast_mut(), room.as_mut_ptr());
            [(*raw).avail_in, (*raw).avail_out] = lens;
            let outcome = (call(raw), (lens[0] - (*raw).avail_in) as usize, (lens[1] - (*raw).avail_out) as usize);
            [(*raw).avail_in, (*raw).avail_out] = [0, 0];
            outcome
        }
    }

    pub fn step(&mut self, input: &[u8], room: &mut [u8], flush: i32) -> (Code, usize, usize) {
        let step = if self.is_deflating { sys::deflate } else { sys::inflate };
        let flush = if input.len() > MAX_LEN { sys::Z_NO_FLUSH } else { flush };
        // SAFETY: the stream is initialized in that direction, and has its buffers.
        self.lend(input, room, |raw| unsafe { step(raw, flush) })
    }

    /// Looks for the next full flush, and also returns how much it skipped.
    pub fn sync(&mut self, input: &[u8]) -> (Code, usize) {
        if self.is_deflating {
            return (sys::Z_STREAM_ERROR, 0);
        }
        // SAFETY: as in `step`.
        let (code, read, _) = self.lend(input, &mut [], |raw| unsafe { sys::inflateSync(raw) });
        (code, read)
    }

    /// The current block must have been flushed.
    pub fn tune(&mut self, level: i32, strategy: i32) -> Code {
        if !self.is_deflating {
            return sys::Z_STREAM_ERROR;
        }
        self.is_compressing = level != 0;
        // SAFETY: as in `step`.
        self.lend(&[], &mut [], |raw| unsafe { sys::deflateParams(raw, level, strategy) }).0
    }

    pub fn set_dictionary(&mut self, words: &[u8]) -> Code {
        let set = if self.is_deflating { sys::deflateSetDictionary } else { sys::inflateSetDictionary };
        // SAFETY: the stream is initialized in that direction, and zlib copies the words.
        unsafe { set(self.raw, words.as_ptr(), words.len().min(MAX_LEN) as c_uint) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.end();
        // SAFETY: `raw` came from a Box.
        drop(unsafe { Box::from_raw(self.raw) });
    }
}

#[derive(Clone, Copy)]
pub enum Checksum {
    Crc,
    Adler,
}

impl Checksum {
    pub fn add(self, sum: u32, bytes: &[u8]) -> u32 {
        let add = if matches!(self, Checksum::Crc) { sys::crc32 } else { sys::adler32 };
        // SAFETY: each chunk has that length.
        bytes.chunks(MAX_LEN).fold(sum, |sum, it| unsafe { add(sum.into(), it.as_ptr(), it.len() as c_uint) } as u32)
    }

    pub fn combine(self, first: u32, second: u32, second_len: i64) -> u32 {
        let combine = if matches!(self, Checksum::Crc) { sys::crc32_combine } else { sys::adler32_combine };
        // SAFETY: it is only arithmetic.
        unsafe { combine(first.into(), second.into(), second_len.max(0) as _) as u32 }
    }
}

pub fn version() -> &'static CStr {
    // SAFETY: it is a static C string.
    unsafe { CStr::from_ptr(sys::zlibVersion()) }
}

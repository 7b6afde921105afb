//! Owners of PCRE2's objects. All calls into the library are here.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use lazuli_text::Validity;
use pcre2_sys::*;

use crate::Subject;
use crate::watch::Watch;

/// A program is interpreted until it has been given this much work: a few short subjects, or one long one.
const JIT_THRESHOLD: usize = 1024;
const WORK_PER_USE: usize = 128;

/// JIT stacks are address space, of which only the part used is memory.
const FIRST_STACK: usize = 32 << 10;
const KEPT_STACK: usize = 4 << 20;
const MAX_STACK: usize = 1 << 30;

static ADDRESSABLE: [u8; 1] = [0];

/// The start of `pcre2_callout_block`. `pcre2-sys` has no bindings for callouts.
#[repr(C)]
struct CalloutBlock {
    version_and_counts: [u32; 4],
    offsets_mark_and_subject: [*const c_void; 3],
    subject_length: usize,
    start_match: usize,
    current_position: usize,
}

type Callout = unsafe extern "C" fn(*mut CalloutBlock, *mut c_void) -> c_int;

unsafe extern "C" {
    fn pcre2_set_callout_8(context: *mut pcre2_match_context_8, callout: Option<Callout>, data: *mut c_void) -> c_int;
}

pub(crate) enum Outcome {
    /// The offsets are in the buffer.
    Match,
    Miss,
    /// At one of PCRE2's limits, or by the watch.
    Stopped,
}

/// How far one run may go.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The last starting position to try. It must be `UNSET` for anchored code.
    pub last_start: usize,
    /// For each starting position.
    pub steps: u32,
}

pub(crate) struct Code {
    raw: NonNull<pcre2_code_8>,
    utf: bool,
    /// Including the whole match.
    groups: usize,
    jitted: Cell<bool>,
    /// Work left before JIT compilation. It is zero once that has been tried.
    warm_up: Cell<usize>,
}

// SAFETY: a compiled pattern is plain memory with one owner, tied to no thread.
unsafe impl Send for Code {}

impl Code {
    /// Returns `None` for a pattern that PCRE2 refuses, as it does one that is too large.
    pub fn compile(pattern: &str, groups: usize, utf: bool, anchored: bool) -> Option<Self> {
        // The start optimizations look far ahead, which would make a tokenizer quadratic.
        let placement = if anchored { PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE } else { PCRE2_USE_OFFSET_LIMIT };
        let options = PCRE2_MULTILINE | PCRE2_DOTALL | placement | if utf { PCRE2_UTF } else { 0 };
        let (mut error, mut offset) = (0, 0);
        // SAFETY: the pointer and length are a slice's, the outputs are live, and a null context means the defaults.
        let raw = unsafe {
            pcre2_compile_8(pattern.as_ptr(), pattern.len(), options, &mut error, &mut offset, ptr::null_mut())
        };
        Some(Self { raw: NonNull::new(raw)?, utf, groups, jitted: Cell::new(false), warm_up: Cell::new(JIT_THRESHOLD) })
    }

    fn warm(&self, subject_len: usize) {
        let left = self.warm_up.get();
        self.warm_up.set(left.saturating_sub(subject_len.max(WORK_PER_USE)));
        if left > 0 && self.warm_up.get() == 0 {
            // SAFETY: the code is live, and no match is running it, since `Code` is not `Sync`.
            self.jitted.set(unsafe { pcre2_jit_compile_8(self.raw.as_ptr(), PCRE2_JIT_COMPLETE) } == 0);
        }
    }

    pub fn size(&self) -> usize {
        let ask = |what| {
            let mut size = 0usize;
            // SAFETY: the code is live, and both questions are answered with a `size_t`.
            unsafe { pcre2_pattern_info_8(self.raw.as_ptr(), what, (&raw mut size).cast()) };
            size
        };
        ask(PCRE2_INFO_SIZE) + ask(PCRE2_INFO_JITSIZE)
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { pcre2_code_free_8(self.raw.as_ptr()) }
    }
}

/// The match context, match buffer and JIT stack. Each is null until a match needs it.
pub(crate) struct Scratch {
    context: *mut pcre2_match_context_8,
    data: *mut pcre2_match_data_8,
    /// The pairs of offsets inside `data`.
    offsets: *const usize,
    /// How many pairs there are. If not zero, `context` and `data` are live.
    capacity: usize,
    /// The limits that `context` holds.
    limits: Limits,
    /// How many pairs the last match set.
    filled: usize,
    stack: *mut pcre2_jit_stack_8,
    stack_size: usize,
    most_stack: usize,
}

// SAFETY: the objects have one owner and are tied to no thread. The JIT stack is in use only during `run`.
unsafe impl Send for Scratch {}

impl Scratch {
    pub fn new(most_bytes: usize) -> Self {
        Self {
            context: ptr::null_mut(),
            data: ptr::null_mut(),
            offsets: ptr::null(),
            capacity: 0,
            limits: Limits { last_start: PCRE2_UNSET, steps: 0 },
            filled: 0,
            stack: ptr::null_mut(),
            stack_size: FIRST_STACK,
            most_stack: most_bytes.clamp(KEPT_STACK, MAX_STACK),
        }
    }

    /// `run`, with `watch` asked at each of the code's callouts.
    pub fn run_watched(
        &mut self,
        code: &Code,
        subject: Subject,
        start: usize,
        limits: Limits,
        watch: &Watch,
    ) -> Outcome {
        unsafe extern "C" fn callout(block: *mut CalloutBlock, watch: *mut c_void) -> c_int {
            // SAFETY: PCRE2 passes a live block, and the pointer that was set below.
            let (at, watch) = unsafe { ((*block).current_position, &*watch.cast::<Watch>()) };
            if watch.allows_scan(at) { 0 } else { PCRE2_ERROR_CALLOUT }
        }
        if code.groups > self.capacity && !self.reserve(code.groups) {
            return Outcome::Stopped;
        }
        // SAFETY: the context is live, since there is capacity, and lets go of the watch before the borrow ends.
        unsafe { pcre2_set_callout_8(self.context, Some(callout), ptr::from_ref(watch).cast_mut().cast()) };
        let outcome = self.run(code, subject, start, limits);
        // SAFETY: the context is live.
        unsafe { pcre2_set_callout_8(self.context, None, ptr::null_mut()) };
        outcome
    }

    /// Tries each position from `start` on.
    #[inline(always)]
    pub fn run(&mut self, code: &Code, subject: Subject, start: usize, limits: Limits) -> Outcome {
        // An empty slice may sit at address 1, from where a JIT-compiled look-behind wraps around its bounds check.
        let bytes = if subject.bytes.is_empty() { &ADDRESSABLE[..0] } else { subject.bytes };
        let is_utf8 = || subject.validity == Validity::Valid && subject.encoding.is_utf8();
        if start > bytes.len() || code.utf && (!is_utf8() || subject.splits_utf8(start)) {
            return Outcome::Stopped;
        }
        if code.groups > self.capacity && !self.reserve(code.groups) {
            return Outcome::Stopped;
        }
        if (limits.last_start, limits.steps) != (self.limits.last_start, self.limits.steps) {
            self.limits = limits;
            // SAFETY: the context is live, since there is capacity.
            unsafe {
                pcre2_set_offset_limit_8(self.context, limits.last_start);
                pcre2_set_match_limit_8(self.context, limits.steps);
            }
        }
        let hot = code.jitted.get();
        // SAFETY: hot code has been JIT-compiled, and the buffer and context are live. `start` is in bounds, and for
        // UTF code it is at a character of valid UTF-8.
        let status = unsafe {
            let raw = code.raw.as_ptr();
            match hot.then(|| pcre2_jit_match_8(raw, bytes.as_ptr(), bytes.len(), start, 0, self.data, self.context)) {
                None | Some(PCRE2_ERROR_JIT_STACKLIMIT) => self.run_slowly(code, bytes, start),
                Some(status) => status,
            }
        };
        self.filled = status.max(0) as usize;
        match status {
            1.. => Outcome::Match,
            PCRE2_ERROR_NOMATCH => Outcome::Miss,
            _ => Outcome::Stopped,
        }
    }

    /// Matches with code that may be cold, growing the JIT stack as needed.
    ///
    /// # Safety
    ///
    /// There must be capacity for `code`. If that is UTF code, `bytes` must be valid with a character at `start`.
    #[inline(never)]
    unsafe fn run_slowly(&mut self, code: &Code, bytes: &[u8], start: usize) -> i32 {
        code.warm(bytes.len() - start);
        let status = loop {
            // SAFETY: all the objects are live, and the caller vouches for the subject.
            let status = unsafe {
                let code = code.raw.as_ptr();
                pcre2_match_8(code, bytes.as_ptr(), bytes.len(), start, PCRE2_NO_UTF_CHECK, self.data, self.context)
            };
            if status != PCRE2_ERROR_JIT_STACKLIMIT || self.stack_size >= self.most_stack {
                break status;
            }
            if !self.resize_stack((self.stack_size * 4).clamp(KEPT_STACK, self.most_stack)) {
                break status;
            }
        };
        if self.stack_size > KEPT_STACK {
            self.resize_stack(KEPT_STACK);
        }
        status
    }

    /// The start and end of each group up to the last one set, by the last match.
    #[inline]
    pub fn offsets(&self) -> &[usize] {
        if self.filled == 0 {
            return &[];
        }
        // SAFETY: PCRE2 has written this many pairs, and replacing the buffer resets `filled`.
        unsafe { std::slice::from_raw_parts(self.offsets, self.filled * 2) }
    }

    #[cold]
    fn reserve(&mut self, groups: usize) -> bool {
        let capacity = groups.next_power_of_two().max(16);
        // SAFETY: null selects the default allocator, each result is checked before use, and freeing null does nothing.
        unsafe {
            if self.context.is_null() {
                self.context = pcre2_match_context_create_8(ptr::null_mut());
                if self.context.is_null() {
                    return false;
                }
                // The interpreter keeps its frames in the buffer for good. The limit is in kibibytes.
                pcre2_set_heap_limit_8(self.context, (KEPT_STACK >> 10) as u32);
                self.resize_stack(KEPT_STACK);
            }
            let data = pcre2_match_data_create_8(capacity as u32, ptr::null_mut());
            if data.is_null() {
                return false;
            }
            pcre2_match_data_free_8(std::mem::replace(&mut self.data, data));
            self.offsets = pcre2_get_ovector_pointer_8(data);
        }
        (self.capacity, self.filled) = (capacity, 0);
        true
    }

    fn resize_stack(&mut self, size: usize) -> bool {
        // SAFETY: no match is running, and the context lets go of the old stack before it is freed. Both calls accept
        // null for what does not exist yet.
        unsafe {
            let stack = pcre2_jit_stack_create_8(FIRST_STACK, size, ptr::null_mut());
            if stack.is_null() {
                return false;
            }
            pcre2_jit_stack_assign_8(self.context, None, stack.cast());
            pcre2_jit_stack_free_8(std::mem::replace(&mut self.stack, stack));
        }
        self.stack_size = size;
        true
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: this is the only owner, and freeing null does nothing.
        unsafe {
            pcre2_match_context_free_8(self.context);
            pcre2_match_data_free_8(self.data);
            pcre2_jit_stack_free_8(self.stack);
        }
    }
}

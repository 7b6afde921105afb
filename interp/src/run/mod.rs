//! The interpreter. Each call of Ruby code is a native call, with its frame on the native stack.

pub(crate) mod definitions;
mod dispatch;
pub(crate) mod literals;
pub(crate) mod queries;
mod resume;
pub(crate) mod slow;
mod stepping;

use std::mem::MaybeUninit;

pub use resume::{BlockImage, FrameImage, Link, resume, resume_loop};

use crate::abi::{CodeEntry, MOST_REGISTER_ARGUMENTS};
use crate::builtin::Effects;
use crate::bytecode::{FIRST_LOCAL, Helper};
use crate::frame::{Callee, Frame, FrameData, Record};
use crate::{Block, Code, Cx, Result, Value};

/// Where a helper was called from.
#[derive(Clone, Copy)]
pub struct Origin {
    pub code: Code,
    pub this: Value,
    /// There for the helpers that are declared to use it.
    pub frame: Option<Frame>,
}

impl Origin {
    fn frame(self) -> Frame {
        self.frame.expect("the helper is declared to use its frame")
    }
}

pub(crate) type HelperFn = fn(&mut Cx, &Origin, &[Value]) -> Result<Value>;

#[inline]
pub(crate) fn call_helper(cx: &mut Cx, helper: usize, origin: &Origin, values: &[Value]) -> Value {
    let run = |cx: &mut Cx| Helper::FUNCTIONS[helper](cx, origin, values);
    if Helper::ALL[helper].effects() == Effects::Any {
        cx.run_contained(None, run)
    } else {
        Value::from_result(run(cx))
    }
}

#[repr(C)]
struct Activation<const REGISTERS: usize> {
    record: Record,
    frame: FrameData,
    registers: [Value; REGISTERS],
}

/// A frame with more does not fit in [`crate::Stack::RESERVE`].
pub const MOST_SMALL_REGISTERS: u16 = 1024;

/// Picks the instance of a function that has room for a number of registers.
macro_rules! sized {
    ($function:ident, $count:expr) => {
        match $count {
            0..=8 => $function::<8>,
            9..=16 => $function::<16>,
            17..=32 => $function::<32>,
            33..=128 => $function::<128>,
            129..=$crate::run::MOST_SMALL_REGISTERS => $function::<{ $crate::run::MOST_SMALL_REGISTERS as usize }>,
            _ => $function::<0x8000>,
        }
    };
}
use sized;

/// The interpreter's entry point for linked code. It is all that is needed where `first_entry` would install it.
pub fn interpreter_entry(code: Code) -> CodeEntry {
    sized!(enter, code.register_count)
}

/// The entry point of code that has not run yet, or has lost its machine code.
pub(crate) unsafe extern "C" fn first_entry(
    cx: &mut Cx,
    this: Value,
    first: Value,
    rest: usize,
    block: Option<Block>,
    callee: Value,
) -> Value {
    // SAFETY: the native convention.
    unsafe {
        let code = Callee::of(callee).code.unwrap_unchecked();
        code.link(cx);
        let entry = interpreter_entry(code);
        if code.register_count <= MOST_SMALL_REGISTERS {
            code.entry.set(entry);
        } else if cx.stack.remaining() < size_of::<Activation<0x8000>>() {
            // Such a frame would reach past the reserve before its own check.
            return Value::from_result(Err(cx.stack_overflow()));
        }
        entry(cx, this, first, rest, block, callee)
    }
}

unsafe extern "C" fn enter<const REGISTERS: usize>(
    cx: &mut Cx,
    this: Value,
    first: Value,
    rest: usize,
    block: Option<Block>,
    callee: Value,
) -> Value {
    let mut activation = MaybeUninit::<Activation<REGISTERS>>::uninit();
    // SAFETY: the native convention gives a callee with linked code, and a value for each of its parameters.
    // The activation has room for that code's registers, and is unlinked before it goes.
    unsafe {
        let start = Callee::of(callee);
        let code = start.code.unwrap_unchecked();
        let calls = code.profile.calls.get();
        code.profile.calls.set(calls.wrapping_add(1));
        if calls >= code.profile.next_check.get() && gains_machine_code(cx, code) {
            return code.entry.get()(cx, this, first, rest, block, callee);
        }
        let record = activation.as_mut_ptr().cast::<Record>();
        let frame = start_frame(cx, record, start, code, block);
        let registers = frame.registers();
        let used = if REGISTERS <= 32 { REGISTERS } else { code.register_count.into() };
        std::slice::from_raw_parts_mut(registers, used).fill(Value::NIL);
        *registers = this;
        let parameters = registers.add(FIRST_LOCAL.into());
        match usize::from(code.parameter_count) {
            0 => {}
            1 => *parameters = first,
            MOST_REGISTER_ARGUMENTS => (*parameters, *parameters.add(1)) = (first, Value::from_bits(rest as u64)),
            count => {
                *parameters = first;
                for index in 1..count {
                    // Volatile, so that the few values are not copied by a call to memcpy.
                    parameters.add(index).write_volatile(*(rest as *const Value).add(index));
                }
            }
        }
        let incoming =
            if cx.needs_attention(record as usize) && cx.attend().is_err() { Value::THROWN } else { Value::UNSET };
        let result = if incoming == Value::THROWN { incoming } else { dispatch::run(cx, record, incoming) };
        end_frame(cx, record);
        result
    }
}

#[cold]
#[inline(never)]
fn gains_machine_code(cx: &mut Cx, code: Code) -> bool {
    let before = code.entry.get() as usize;
    code.profile.next_check.set(u32::MAX);
    cx.tier.clone().inspect(|tier| tier.code_is_hot(cx, code));
    code.entry.get() as usize != before
}

/// Links a record, at the first instruction, and fills the frame that follows it, but for its registers.
///
/// # Safety
/// `record` must start an `Activation`, and `code` must be linked.
#[inline(always)]
unsafe fn start_frame(cx: &mut Cx, record: *mut Record, callee: &Callee, code: Code, block: Option<Block>) -> Frame {
    // SAFETY: the caller's promise.
    unsafe {
        record.write(Record { caller: cx.stack.top, site: code.linked().ops.as_ptr() as usize, callee: None });
        let (data, &Callee { parent, context, frame_header, .. }) = (record.add(1).cast::<FrameData>(), callee);
        let frame = Frame::from_raw(data);
        data.write(FrameData { header: frame_header, forward: frame, parent, block, code, context });
        cx.stack.link(record);
        frame
    }
}

/// # Safety
/// `record` must be the newest, from `start_frame`.
#[inline(always)]
unsafe fn end_frame(cx: &mut Cx, record: *mut Record) {
    // SAFETY: the caller's promise.
    unsafe {
        cx.stack.unlink((*record).caller);
        let frame = Frame::from_raw(record.add(1).cast());
        if frame.current() != frame {
            frame.current().clear_temporaries();
        }
    }
}

impl Cx {
    /// Runs code that takes no arguments: a file or a class body.
    pub fn run_code(&mut self, code: Code, this: Value, context: Value) -> Result<Value> {
        let callee = Callee::method(Some(code), context);
        let mut block =
            crate::call::block::StackBlock { header: crate::call::block::StackBlock::HEADER, kept: None, callee };
        self.enter_callee(block.as_block().as_callee(), this, crate::Args::new(&[]), None)
    }

    /// Runs a frame's code from the start, in that frame, which is on the heap.
    pub fn run_frame(&mut self, frame: Frame) -> Result<Value> {
        self.poll()?;
        frame.code().profile.keeps_frame.set(true);
        let image = FrameImage { kept: Some(frame), ..FrameImage::new(frame.code(), 0) };
        // SAFETY: the image is a whole frame at its first instruction.
        unsafe { resume(self, &[image], Value::UNSET) }.into_result()
    }
}

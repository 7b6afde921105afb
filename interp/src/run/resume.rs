//! Deoptimization's second half: rebuilds interpreter frames for a chain of inlined calls, and runs them.

use std::mem::MaybeUninit;

use super::{Activation, dispatch, end_frame, sized, start_frame};
use crate::bytecode::Register;
use crate::call::block::StackBlock;
use crate::frame::{Callee, Frame, Record};
use crate::{Block, Code, Cx, Proc, Value};

#[derive(Clone, Copy)]
pub enum Link {
    None,
    /// An earlier image of the same chain.
    Image(usize),
    Frame(Frame),
}

#[derive(Clone, Copy)]
pub enum BlockImage {
    Given(Option<Block>),
    /// The literal block of the call that an earlier image is in.
    Literal(usize),
}

pub struct FrameImage<'a> {
    pub code: Code,
    pub pc: u32,
    /// Those that are not listed are nil, or as they are in `kept`.
    pub registers: &'a [(Register, Value)],
    pub context: Value,
    pub header: u64,
    pub parent: Link,
    pub block: BlockImage,
    /// The frame on the heap that has the named registers.
    pub kept: Option<Frame>,
    /// The frame that compiled code wrote on its stack, which a jump may be heading for.
    pub replaces: Option<Frame>,
    /// The code of the literal block that the call at `pc` passes, and the Proc that it has become.
    pub passes: Option<(Code, Option<Proc>)>,
    /// The Procs that were written in it, and have no frame yet.
    pub closures: &'a [Proc],
}

impl FrameImage<'_> {
    pub fn new(code: Code, pc: u32) -> Self {
        let (context, header, block) = (Value::FALSE, Frame::PLAIN, BlockImage::Given(None));
        FrameImage {
            code,
            pc,
            registers: &[],
            context,
            header,
            parent: Link::None,
            block,
            kept: None,
            replaces: None,
            passes: None,
            closures: &[],
        }
    }
}

/// What has been built for one image.
struct Built<'a> {
    frame: Frame,
    block: Option<Block>,
    earlier: Option<&'a Built<'a>>,
    index: usize,
}

impl Built<'_> {
    fn at(&self, index: usize) -> &Self {
        std::iter::successors(Some(self), |built| built.earlier).find(|built| built.index == index).unwrap_or(self)
    }
}

/// Runs `images`, outermost first, to the end of the outermost. The innermost starts at its PC if `incoming` is
/// unset, and otherwise takes that as the outcome of the instruction there.
///
/// # Safety
/// The images must describe a state that the bytecode can be in. Nothing collects before they are all read.
pub unsafe fn resume(cx: &mut Cx, images: &[FrameImage], incoming: Value) -> Value {
    // SAFETY: the caller's promise.
    unsafe { resume_from(cx, images, None, incoming) }
}

unsafe fn resume_from(cx: &mut Cx, images: &[FrameImage], earlier: Option<&Built>, incoming: Value) -> Value {
    let Some(image) = images.first() else { return incoming };
    let count = if image.kept.is_some() { 0 } else { image.code.register_count };
    // SAFETY: as for `resume`.
    unsafe { sized!(resume_one, count)(cx, images, earlier, incoming) }
}

#[inline(never)]
unsafe fn resume_one<const REGISTERS: usize>(
    cx: &mut Cx,
    images: &[FrameImage],
    earlier: Option<&Built>,
    incoming: Value,
) -> Value {
    let (image, mut activation) = (&images[0], MaybeUninit::<Activation<REGISTERS>>::uninit());
    let (code, built) = (image.code, |index| earlier.map(|built| built.at(index)));
    let parent = match image.parent {
        Link::None => None,
        Link::Image(index) => built(index).map(|built| built.frame),
        Link::Frame(frame) => Some(frame),
    };
    let block = match image.block {
        BlockImage::Given(block) => block,
        BlockImage::Literal(index) => built(index).and_then(|built| built.block),
    };
    let callee =
        Callee { code: Some(code), parent, context: image.context, this: Value::NIL, frame_header: image.header };
    code.link(cx);
    // SAFETY: the activation, or the kept frame, has room for the code's registers, which the image names.
    unsafe {
        let record = activation.as_mut_ptr().cast::<Record>();
        let frame = start_frame(cx, record, &callee, code, block);
        match image.kept {
            Some(kept) => frame.data().forward = kept,
            None => std::slice::from_raw_parts_mut(frame.registers(), code.register_count.into()).fill(Value::NIL),
        }
        let outcome = fill_and_call(cx, record, image, &images[1..], earlier, incoming);
        let result = dispatch::run(cx, record, outcome);
        end_frame(cx, record);
        result
    }
}

/// Gives the frame after `record` its registers and PC, and runs the images of the calls that it is in.
unsafe fn fill_and_call(
    cx: &mut Cx,
    record: *mut Record,
    image: &FrameImage,
    inner: &[FrameImage],
    earlier: Option<&Built>,
    incoming: Value,
) -> Value {
    // SAFETY: the record starts an activation of the image's code.
    unsafe {
        let frame = Frame::from_raw(record.add(1).cast());
        (*record).site = image.code.linked().ops[image.pc as usize].get() as usize;
        Value::from_bits(frame.current().address() as u64).header().inspect(|header| header.remember());
        for &(register, value) in image.registers {
            *frame.current().registers().add(register.into()) = value;
        }
        image.closures.iter().for_each(|&closure| cx.close_over(closure, frame));
        image.replaces.inspect(|old| old.data().forward = frame.current());
        let mut passed =
            image.passes.map(|(child, kept)| StackBlock { kept, ..StackBlock::new(child, frame, frame.this()) });
        let index = earlier.map_or(0, |it| it.index + 1);
        let built = Built { frame, block: passed.as_mut().map(StackBlock::as_block), earlier, index };
        resume_from(cx, inner, Some(&built), incoming)
    }
}

/// As `resume`, for a compiled loop. Its outermost frame goes back to the interpreter that entered the loop, so
/// that entering and leaving over and over takes no stack.
///
/// # Safety
/// As for `resume`; `frame` must be the one that the loop was entered with.
pub unsafe fn resume_loop(
    cx: &mut Cx,
    frame: Frame,
    outermost: &FrameImage,
    inner: &[FrameImage],
    incoming: Value,
) -> Value {
    cx.stack.top = (frame.address() as *mut Record).wrapping_sub(1);
    // SAFETY: the interpreter's frame follows its record.
    cx.scratch = unsafe { fill_and_call(cx, cx.stack.top, outermost, inner, None, incoming) }.bits();
    Value::RESUME
}

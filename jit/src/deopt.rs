//! Deoptimization: reads an exit's snapshot, makes the objects that were removed, and goes on in the interpreter.

use lazuli_interp::bytecode::{Register, SPECIALS};
use lazuli_interp::call::block::StackBlock;
use lazuli_interp::error::Jump;
use lazuli_interp::frame::{Callee, Frame};
use lazuli_interp::run::{self, BlockImage, FrameImage, Link};
use lazuli_interp::{Block, Cx, Gc, Proc, Value};

use crate::ir::Rep;
use crate::passes::Slots;
use crate::unit::{
    BLOCK_OFFSET, CALLEE_OFFSET, Form, SPECIALS_OFFSET, Saved, SavedFrame, SavedObject, Snapshot, Source, Tables, Unit,
};
use crate::{Jit, runtime};

/// A compiled activation that has stopped at an exit.
struct Stopped<'a> {
    tables: &'a Tables,
    slots: &'a Slots,
    area: *mut u8,
    saved: *const u64,
    objects: Vec<Value>,
    is_loop: bool,
}

/// Runs the rest of the activation, and gives its result.
///
/// # Safety
/// Only the code of `unit` calls it, with its area, the values that the exit saved, and its record unlinked.
pub unsafe extern "C" fn leave(cx: &mut Cx, unit: Gc<Unit>, exit: usize, area: *mut u8, saved: *const u64) -> Value {
    let (tables, is_loop) = (unit.tables(), unit.target.entry.is_some());
    let (exit, mut stopped) =
        (&tables.exits[exit], Stopped { tables, slots: unit.slots(), area, saved, objects: Vec::new(), is_loop });
    Jit::of(cx).inspect(|jit| jit.note_exit(cx, unit, exit));
    let snapshot = &tables.snapshots[exit.snapshot as usize];
    // SAFETY: the snapshot describes exactly what the exit saved, and nothing collects until the frames are built.
    let result = unsafe {
        stopped.make_objects(cx, snapshot);
        for &(frame, register, value) in &snapshot.debts {
            Frame::from_raw(stopped.word(cx, frame) as _).set_local(register, stopped.value(cx, value));
        }
        let frames = || snapshot.frames.iter().enumerate();
        let contents: Vec<_> = frames()
            .map(|(index, frame)| (stopped.registers(cx, index, frame), stopped.closures(snapshot, index)))
            .collect();
        let images: Vec<_> = frames()
            .zip(&contents)
            .map(|((index, frame), (registers, closures))| FrameImage {
                closures,
                ..stopped.image(cx, index, frame, registers)
            })
            .collect();
        let outcome = snapshot.outcome.map_or(Value::UNSET, |source| stopped.value(cx, source));
        match is_loop {
            true => run::resume_loop(cx, stopped.loop_frame(), &images[0], &images[1..], outcome),
            false => run::resume(cx, &images, outcome),
        }
    };
    if !is_loop {
        Jit::shared(cx).inspect(|jit| jit.replace_if_stale(cx, Unit::root(unit)));
    }
    runtime::keep_alive(unit);
    result
}

/// The fields are set in order.
fn set_field(cx: &Cx, object: Value, form: &Form, index: usize, value: Value) {
    match form {
        Form::Object { .. } => _ = object.as_object().inspect(|object| object.set_field(index, value)),
        Form::Array => _ = object.as_array().inspect(|array| array.push(cx, value)),
        Form::Record(keys) => {
            _ = object.as_hash().inspect(|it| it.append_immediate(cx, keys.names()[index].value(), value))
        }
        Form::Jump(_) if index == 1 => _ = object.downcast::<Jump>().inspect(|jump| jump.set_result(value)),
        Form::Jump(_) | Form::Literal { .. } | Form::Proc { .. } => {}
    }
}

impl Stopped<'_> {
    unsafe fn word(&self, cx: &Cx, source: Source) -> u64 {
        match source {
            Source::Constant(bits) => bits,
            Source::Object(index) => self.objects[index as usize].bits(),
            Source::Saved(id, rep) => {
                let slot = self.slots.of(id).expect("a value of an exit has a slot");
                // SAFETY: the code has written this word.
                let bits = unsafe { *self.saved.add(slot.index as usize) };
                match rep {
                    Rep::Float => {
                        let float = cx.box_float(f64::from_bits(bits));
                        let identified = float.unbox_float().map_or(bits, f64::to_bits);
                        // SAFETY: as above. Writing it back makes a NaN the same object wherever else the exit names it.
                        unsafe { self.saved.cast_mut().add(slot.index as usize).write(identified) };
                        float.bits()
                    }
                    Rep::Bool => Value::bool(bits as u8 != 0).bits(),
                    _ => bits,
                }
            }
        }
    }

    unsafe fn value(&self, cx: &Cx, source: Source) -> Value {
        // SAFETY: the source is a Ruby value.
        unsafe { Value::from_bits(self.word(cx, source)) }
    }

    /// All are allocated before any is filled, since they may refer to each other.
    unsafe fn make_objects(&mut self, cx: &Cx, snapshot: &Snapshot) {
        // SAFETY: the caller's promise. An object's form comes from its class's template, and a loan's word is among
        // the arguments that the caller passed.
        unsafe {
            let allocate = |SavedObject { form, fields, .. }: &SavedObject| match *form {
                Form::Object { key, layout, bytes } => cx.new_shaped_object(key, layout, bytes.into()).value(),
                Form::Array => cx.array_with_capacity(fields.len()).value(),
                Form::Literal { template, is_chilled } => run::slow::new_string(cx, template, is_chilled),
                Form::Record(_) => cx.hash_with_capacity(fields.len()).value(),
                Form::Proc { code, is_lambda, .. } => cx.new_open_proc(code, is_lambda).value(),
                Form::Jump(block) => {
                    runtime::new_jump(cx, Frame::from_raw(self.word(cx, fields[0]) as _), block, Value::NIL)
                }
            };
            self.objects = snapshot.objects.iter().map(allocate).collect();
            for (&object, SavedObject { form, fields, loan }) in self.objects.iter().zip(&snapshot.objects) {
                for (index, &field) in fields.iter().enumerate() {
                    set_field(cx, object, form, index, self.value(cx, field));
                }
                loan.inspect(|&(values, word)| (self.word(cx, values) as *mut Value).add(word as usize).write(object));
            }
        }
    }

    fn closures(&self, snapshot: &Snapshot, frame: usize) -> Vec<Proc> {
        let is_own =
            |saved: &SavedObject| matches!(saved.form, Form::Proc { owner, .. } if usize::from(owner) == frame);
        let own = self.objects.iter().zip(&snapshot.objects).filter(|(_, saved)| is_own(saved));
        own.filter_map(|(object, _)| object.downcast()).collect()
    }

    unsafe fn read<T>(&self, offset: u32) -> T {
        // SAFETY: the caller names a word of the area that has been written.
        unsafe { self.area.add(offset as usize).cast::<T>().read() }
    }

    unsafe fn loop_frame(&self) -> Frame {
        // SAFETY: a loop stores its frame there on entry.
        unsafe { self.read(CALLEE_OFFSET) }
    }

    /// The frame that compiled code writes for this one, if it ever does.
    unsafe fn written_frame(&self, index: usize, frame: &SavedFrame) -> Option<Frame> {
        // SAFETY: a frame's reservation is prepared when the frame starts.
        unsafe {
            if index == 0 && self.is_loop {
                return Some(self.loop_frame());
            }
            self.tables.offsets[frame.reservation as usize]
                .map(|offset| Frame::from_raw(self.area.add(offset as usize).cast()))
        }
    }

    unsafe fn registers(&self, cx: &Cx, index: usize, frame: &SavedFrame) -> Vec<(Register, Value)> {
        // SAFETY: the caller's promise. A frame that is in memory has been written whole.
        unsafe {
            let mut registers: Vec<_> =
                frame.registers.iter().map(|&(register, source)| (register, self.value(cx, source))).collect();
            if let Some(written) = self.written_frame(index, frame).filter(|it| frame.is_in_memory && !it.is_on_heap())
            {
                registers.extend(
                    (SPECIALS..frame.code.body.first_temporary()).map(|register| (register, written.local(register))),
                );
            } else if let Some(offset) = self.tables.offsets[frame.specials as usize].filter(|_| !frame.is_in_memory) {
                registers.push((SPECIALS, self.read(offset + SPECIALS_OFFSET)));
            }
            registers
        }
    }

    unsafe fn image<'a>(
        &self,
        cx: &Cx,
        index: usize,
        frame: &SavedFrame,
        registers: &'a [(Register, Value)],
    ) -> FrameImage<'a> {
        // SAFETY: the caller's promise. Pointers to frames and blocks are null or valid for the whole activation.
        unsafe {
            let written = self.written_frame(index, frame);
            let kept = written.filter(|it| frame.is_in_memory && it.is_on_heap()).map(Frame::current);
            let kept_proc = |reservation: u32| {
                let offset = self.tables.offsets[reservation as usize]?;
                self.read(offset + std::mem::offset_of!(StackBlock, kept) as u32)
            };
            let passes = frame.passes.map(|(code, reservation)| (code, kept_proc(reservation)));
            let given = || if self.is_loop { self.loop_frame().block() } else { self.read(BLOCK_OFFSET) };
            let image =
                FrameImage { registers, kept, replaces: written, passes, ..FrameImage::new(frame.code, frame.pc) };
            let Some(origin) = &frame.origin else {
                if self.is_loop {
                    return image;
                }
                let &Callee { parent, context, frame_header: header, .. } = Callee::of(self.read(CALLEE_OFFSET));
                let parent = parent.map_or(Link::None, Link::Frame);
                return FrameImage { parent, context, header, block: BlockImage::Given(given()), ..image };
            };
            let parent = match origin.parent {
                Saved::Inlined(index) => Link::Image(index),
                Saved::Pointer(source) => {
                    std::mem::transmute::<u64, Option<Frame>>(self.word(cx, source)).map_or(Link::None, Link::Frame)
                }
                Saved::Given => Link::None,
            };
            let block = match origin.block {
                Saved::Inlined(index) => BlockImage::Literal(index),
                Saved::Pointer(source) => {
                    BlockImage::Given(std::mem::transmute::<u64, Option<Block>>(self.word(cx, source)))
                }
                Saved::Given => BlockImage::Given(given()),
            };
            FrameImage {
                parent,
                block,
                context: self.value(cx, origin.context),
                header: self.word(cx, origin.header),
                ..image
            }
        }
    }
}

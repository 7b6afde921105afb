//! Deoptimization: reads an exit's frame state, makes the objects that were removed, and goes on in the interpreter.

use lazuli_interp::abi::{
    self, Block, BlockImage, Callee, Cx, Frame, FrameImage, Gc, Jump, Link, Proc, Register, SPECIALS, StackBlock,
    Value, helpers,
};

use super::entries::keep_alive;
use super::exit_table::{Location, PackedExit};
use super::unit::{BLOCK_OFFSET, CALLEE_OFFSET, SPECIALS_OFFSET, Unit};
use crate::Jit;
use crate::hir::Rep;
use crate::hir::frame_state::{Form, FrameState, Reason, Saved, SavedFrame, SavedObject, Source};

/// A compiled activation that has stopped at an exit.
struct Stopped<'a> {
    offsets: &'a [u32],
    locations: Vec<Location>,
    area: *mut u8,
    saved: *const u64,
    objects: Vec<Value>,
    is_loop: bool,
}

/// Runs the rest of the activation, and gives its result.
///
/// # Safety
/// Only the code of `unit` calls it, with its area, the values that the exit saved, and its record unlinked.
pub unsafe extern "C" fn leave(cx: &mut Cx, unit: Gc<Unit>, position: u32, area: *mut u8, saved: *const u64) -> Value {
    let (installed, is_loop) = (unit.installed(), unit.target.entry.is_some());
    let PackedExit { mut exit, outcome } = installed.exits.exit(position);
    // SAFETY: the code has written this word.
    let has_thrown = matches!(outcome, Some(Location::Slot(index, Rep::Tagged)) if unsafe { *saved.add(index as usize) } == Value::THROWN.bits());
    if has_thrown && exit.passes_throw {
        return Value::THROWN;
    }
    if has_thrown && exit.reason == Reason::Invalidated {
        exit.reason = Reason::Handler;
    }
    let (locations, state) = installed.exits.frame_state(&exit);
    let mut stopped = Stopped { offsets: &installed.offsets, locations, area, saved, objects: Vec::new(), is_loop };
    Jit::of(cx).inspect(|jit| jit.note_exit(cx, unit, position, &exit, &state));
    // SAFETY: the frame state describes exactly what the exit saved, and nothing collects until the frames are built.
    let result = unsafe {
        stopped.make_objects(cx, &state);
        for &(frame, register, value) in &state.deferred {
            Frame::from_raw(stopped.word(cx, frame) as _).set_local(register, stopped.value(cx, value));
        }
        let frames = || state.frames.iter().enumerate();
        let contents: Vec<_> = frames()
            .map(|(index, frame)| (stopped.registers(cx, index, frame), stopped.closures(&state, index)))
            .collect();
        let images: Vec<_> = frames()
            .zip(&contents)
            .map(|((index, frame), (registers, closures))| FrameImage {
                closures,
                ..stopped.image(cx, index, frame, registers)
            })
            .collect();
        let outcome = state.outcome.map_or(Value::UNSET, |source| stopped.value(cx, source));
        match is_loop {
            true => abi::resume_loop(cx, stopped.loop_frame(), &images[0], &images[1..], outcome),
            false => abi::resume(cx, &images, outcome),
        }
    };
    if !is_loop {
        Jit::shared(cx).inspect(|jit| jit.replace_if_stale(cx, Unit::root(unit)));
    }
    keep_alive(unit);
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
        Form::Jump(_) | Form::Literal { .. } | Form::Proc { .. } | Form::Unsigned | Form::Exact { .. } => {}
    }
}

impl Stopped<'_> {
    unsafe fn word(&self, cx: &Cx, source: Source) -> u64 {
        match source {
            Source::Constant(bits) => bits,
            Source::Object(index) => self.objects[index as usize].bits(),
            // SAFETY: the caller's promise.
            Source::Saved(index) => unsafe { self.word_at(cx, self.locations[index as usize]) },
        }
    }

    unsafe fn word_at(&self, cx: &Cx, location: Location) -> u64 {
        let (word, rep) = match location {
            Location::Constant(bits) => return bits,
            Location::Float(number) => return cx.box_float(number).bits(),
            Location::Area(offset) => return self.area as u64 + u64::from(offset),
            Location::Slot(index, rep) => (self.saved.cast_mut().wrapping_add(index as usize), rep),
        };
        // SAFETY: the code has written this word.
        let bits = unsafe { *word };
        match rep {
            Rep::Float => {
                let float = cx.box_float(f64::from_bits(bits));
                // SAFETY: as above. Writing it back makes a NaN the same object wherever else the exit names it.
                unsafe { word.write(float.unbox_float().map_or(bits, f64::to_bits)) };
                float.bits()
            }
            Rep::Bool => Value::bool(bits as u8 != 0).bits(),
            _ => bits,
        }
    }

    fn offset_of(&self, reservation: u32) -> Option<u32> {
        Some(self.offsets[reservation as usize]).filter(|&offset| offset != 0)
    }

    unsafe fn value(&self, cx: &Cx, source: Source) -> Value {
        // SAFETY: the source is a Ruby value.
        unsafe { Value::from_bits(self.word(cx, source)) }
    }

    /// All are allocated before any is filled, since they may refer to each other.
    unsafe fn make_objects(&mut self, cx: &Cx, state: &FrameState) {
        // SAFETY: the caller's promise. An object's form comes from its class's template, and a loan's word is among
        // the arguments that the caller passed.
        unsafe {
            let allocate = |SavedObject { form, fields, .. }: &SavedObject| match *form {
                Form::Object { key, layout, bytes } => cx.new_shaped_object(key, layout, bytes.into()).value(),
                Form::Array => cx.array_with_capacity(fields.len()).value(),
                Form::Literal { template, is_chilled } => helpers::new_string(cx, template, is_chilled.into()),
                Form::Record(_) => cx.hash_with_capacity(fields.len()).value(),
                Form::Proc { code, is_lambda, .. } => cx.new_open_proc(code.open(cx), is_lambda).value(),
                Form::Jump(block) => helpers::new_jump(
                    cx,
                    Frame::from_raw(self.word(cx, fields[0]) as _),
                    block.map(|block| block.open(cx)),
                    Value::NIL,
                ),
                Form::Unsigned => helpers::box_unsigned(cx, self.word(cx, fields[0])),
                Form::Exact { .. } => Value::UNSET,
            };
            self.objects = state.objects.iter().map(allocate).collect();
            for index in 0..self.objects.len() {
                self.work_out_integer(cx, state, index);
            }
            for (&object, SavedObject { form, fields, loan }) in self.objects.iter().zip(&state.objects) {
                for (index, &field) in fields.iter().enumerate() {
                    set_field(cx, object, form, index, self.value(cx, field));
                }
                loan.inspect(|&(values, word)| (self.word(cx, values) as *mut Value).add(word as usize).write(object));
            }
        }
    }

    /// Makes the object with this index, after its operands, if it is an Integer that has not been made.
    unsafe fn work_out_integer(&mut self, cx: &Cx, state: &FrameState, index: usize) {
        let SavedObject { form: Form::Exact { operation, .. }, fields, .. } = &state.objects[index] else { return };
        if self.objects[index] != Value::UNSET {
            return;
        }
        // SAFETY: the caller's promise.
        let [x, y] = [fields[1], fields[2]].map(|operand| unsafe {
            if let Source::Object(inner) = operand {
                self.work_out_integer(cx, state, inner as usize);
            }
            self.value(cx, operand)
        });
        self.objects[index] = super::exact_helper(*operation)(cx, x, y);
    }

    fn closures(&self, state: &FrameState, frame: usize) -> Vec<Proc> {
        let is_own =
            |saved: &SavedObject| matches!(saved.form, Form::Proc { owner, .. } if usize::from(owner) == frame);
        let own = self.objects.iter().zip(&state.objects).filter(|(_, saved)| is_own(saved));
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
            self.offset_of(frame.reservation).map(|offset| Frame::from_raw(self.area.add(offset as usize).cast()))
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
                    (SPECIALS..frame.code.body().first_temporary()).map(|register| (register, written.local(register))),
                );
            } else if let Some(offset) = self.offset_of(frame.specials).filter(|_| !frame.is_in_memory) {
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
                let offset = self.offset_of(reservation)?;
                self.read(offset + std::mem::offset_of!(StackBlock, kept) as u32)
            };
            let passes = frame.passes.map(|(code, reservation)| (code.open(cx), kept_proc(reservation)));
            let given = || if self.is_loop { self.loop_frame().block() } else { self.read(BLOCK_OFFSET) };
            let image = FrameImage {
                registers,
                kept,
                replaces: written,
                passes,
                ..FrameImage::new(frame.code.open(cx), frame.pc)
            };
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

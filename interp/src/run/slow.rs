//! The parts of instructions that stay out of the dispatch loop. Compiled code calls some of them too.

use crate::bytecode::{BlockArg, Op, Opcode, seen};
use crate::call::block::StackBlock;
use crate::call::site::Site;
use crate::code::ConstantCache;
use crate::frame::{Frame, Record};
use crate::heap::ClassKey;
use crate::model::class::ClassData;
use crate::{Class, Code, Cx, Kind, Result, Value, raise};

pub(super) enum Unwound {
    /// The instruction has this result after all: a `break` has arrived.
    Outcome(Value),
    Handler(u32),
    Leave(Value),
}

#[inline(never)]
pub(super) fn unwind(cx: &mut Cx, frame: Frame, pc: u32) -> Unwound {
    let code = frame.code();
    if let Some(BlockArg::Literal(child)) = code.call_at(pc).map(|call| call.block)
        && let Some(value) = cx.land_jump(frame, Some(code.block(cx, child)))
    {
        return Unwound::Outcome(value);
    }
    let is_jump = cx.pending_jump().is_some();
    match if is_jump { code.body.ensure_handler(pc).unwrap_or(0) } else { code.body.handler_at(pc).unwrap_or(0) } {
        0 => Unwound::Leave(cx.land_jump(frame, None).unwrap_or(Value::THROWN)),
        handler => Unwound::Handler(handler),
    }
}

/// Goes on in compiled code, if the tier has some for this loop. With `Value::RESUME`, the interpreter goes on
/// from the record's PC, with the outcome that is in `Cx::scratch`.
///
/// # Safety
/// `record` must be the newest, and `frame` its own.
#[cold]
#[inline(never)]
pub(super) unsafe fn enter_loop(cx: &mut Cx, record: *mut Record, frame: Frame) -> Value {
    let code = frame.code();
    // SAFETY: the caller's promise. The compiled code links its own record in place of this one.
    unsafe {
        let pc = code.pc_of((*record).site as *const Op);
        let Some(entry) = cx.tier.clone().and_then(|tier| tier.loop_is_hot(cx, frame.current(), pc)) else {
            cx.scratch = Value::UNSET.bits();
            return Value::RESUME;
        };
        cx.stack.top = (*record).caller;
        let result = entry(cx, frame);
        cx.stack.top = record;
        result
    }
}

#[inline(never)]
pub fn operator(cx: &mut Cx, site: &Site, this: Value, receiver: Value, values: &[Value]) -> Value {
    site.call(cx, this, receiver, values, None)
}

#[inline(never)]
pub fn stringify(cx: &mut Cx, site: &Site, value: Value) -> Value {
    let text = match value.kind() {
        Kind::String => value,
        _ if site.receivers.has_overflowed() => site.call_uncached(cx, value, value, &[], None),
        _ => operator(cx, site, value, value, &[]),
    };
    if text == Value::THROWN || text.kind() == Kind::String { text } else { cx.string(cx.default_to_s(value)).value() }
}

/// `Call` and `Super`.
///
/// # Safety
/// `op` must be an instruction of the frame's code, and `site` its own.
#[inline(never)]
pub(super) unsafe fn call(cx: &mut Cx, frame: Frame, op: Op, site: &Site) -> Result<Value> {
    // SAFETY: the instruction's registers are in range.
    let register = |index: u16| unsafe { frame.current().registers().add(index.into()) };
    let mut literal;
    let block = match site.block {
        BlockArg::None => None,
        BlockArg::Literal(child) => {
            literal = StackBlock::new(frame.code().block(cx, child), frame, frame.this());
            if site.code.body.source.is_builtin { Some(literal.as_block()) } else { cx.literal_block(&mut literal)? }
        }
        // SAFETY: as above.
        BlockArg::Register(index) => cx.block_from(unsafe { *register(index) })?,
        BlockArg::Parameter { depth, register } => match frame.outer(depth).local(register) {
            Value::UNSET => frame.outer(depth).block(),
            value => cx.block_from(value)?,
        },
        BlockArg::Inherited => frame.home().block(),
    };
    // SAFETY: as above.
    let (receiver, values) =
        unsafe { (*register(op.b), std::slice::from_raw_parts(register(op.c), site.count.into())) };
    if op.code == Opcode::Super {
        return site.call_super(cx, frame, values, block);
    }
    if block.is_some() && (cx.verbose == Value::TRUE || cx.warns_of_every_unused_block) {
        cx.warn_of_unused_block(site, receiver)?;
    }
    site.call(cx, frame.this(), receiver, values, block).into_result()
}

#[inline(never)]
pub fn new_string(cx: &Cx, template: Value, is_chilled: bool) -> Value {
    template.as_str().map_or(template, |template| {
        let string = template.copy(cx);
        string.set_chilled(is_chilled);
        string.value()
    })
}

/// Whether a block parameter still stands for its frame's block, which `call` would only run.
#[inline]
pub(super) fn may_yield_instead(cx: &Cx, code: Code, frame: Frame, register: u16) -> bool {
    frame.local(register) == Value::UNSET
        && frame.block().is_some()
        && code.scope().refinements.is_empty()
        && cx.is_builtin_method(cx.core(crate::Core::Proc), crate::sym::CALL)
}

pub fn to_ary(cx: &mut Cx, value: Value) -> Result<Value> {
    Ok(cx.try_to_ary(value)?.unwrap_or_else(|| cx.array(&[value])).value())
}

/// What the JIT wants to know of the arguments of `Splat` and `NewRange`.
#[inline]
pub(super) fn kinds_for_helper(values: &[Value]) -> u8 {
    match values {
        [lone] if lone.class_key() == ClassKey::ARRAY => seen::ARRAY,
        [begin, end, _] if begin.is_fixnum() && end.is_fixnum() => seen::INTEGERS,
        _ => seen::UNUSUAL,
    }
}

pub(super) fn as_namespace(cx: &mut Cx, value: Value) -> Result<Class> {
    match value.downcast::<ClassData>() {
        Some(class) => Ok(class),
        None => raise!(cx, TypeError, "{} is not a class/module", cx.inspect(value)?.lossy()),
    }
}

impl ConstantCache {
    /// `base` is the left side of `::`, or nil for a lexical lookup.
    #[inline(always)]
    pub fn hit(&self, base: Value) -> Option<Value> {
        (self.base.get() == base && self.version.get() == self.name_version.get()).then(|| self.value.get())
    }

    pub fn keep(&self, code: Code, base: Value, value: Value) {
        self.version.set(self.name_version.get());
        self.base.set(base);
        self.value.set(value);
        code.touch();
    }

    #[inline(never)]
    pub fn get_lexical(&self, cx: &mut Cx, code: Code) -> Result<Value> {
        if let Some(value) = cx.sealed_constant_in(code, None, self.name) {
            self.keep(code, Value::NIL, value);
            return Ok(value);
        }
        let found = cx.find_lexical_constant(code.scope(), self.name, true)?;
        found.filter(|found| found.may_be_cached()).inspect(|found| self.keep(code, Value::NIL, found.value));
        cx.constant_or_missing(found, code.scope().class, self.name)
    }

    #[inline(never)]
    pub fn get_scoped(&self, cx: &mut Cx, code: Code, base: Value) -> Result<Value> {
        let class = as_namespace(cx, base)?;
        let (value, may_cache) = match cx.sealed_constant_in(code, Some(class), self.name) {
            Some(value) => (value, true),
            None => cx.scoped_constant(class, self.name)?,
        };
        if may_cache {
            self.keep(code, base, value);
        }
        Ok(value)
    }
}

//! The dispatch loop. Fast paths are here; what is rare or long is in `slow`.

use super::stepping::{self, Stepper};
use super::{Origin, call_helper, slow};
use crate::bytecode::{LITERAL, Op, Opcode, seen};
use crate::frame::{Frame, Record};
use crate::heap::ClassKey;
use crate::heap::number::{floor_div, floor_mod};
use crate::{Cx, Kind, Value};

/// Runs the frame that follows `record` from the record's PC. Unless `incoming` is unset, it is the outcome of
/// the instruction there.
///
/// # Safety
/// `record` must be the newest, and start an activation of linked code.
#[inline(always)]
pub(super) unsafe fn run(cx: &mut Cx, record: *mut Record, incoming: Value) -> Value {
    // SAFETY: the caller's promise.
    unsafe { run_as::<false>(cx, record, incoming) }
}

/// # Safety
/// As for `run`.
#[inline(never)]
pub(super) unsafe fn run_as<const IS_TRACED: bool>(cx: &mut Cx, record: *mut Record, incoming: Value) -> Value {
    // SAFETY: the compiler emits only registers, table indexes and jump targets that are in range, and ends every
    // body with an instruction that does not fall through. `registers` is read again after whatever may have
    // moved the frame. A frame on the heap is written without the barrier while the stack points to it.
    unsafe {
        let frame = Frame::from_raw(record.add(1).cast());
        let code = frame.code();
        let linked = code.linked();
        let literals = linked.literals.as_ptr().wrapping_sub(LITERAL.into());
        let ops = linked.ops.as_ptr() as *mut Op;
        let mut pc = (*record).site as *mut Op;
        let mut registers: *mut Value;
        let mut outcome = incoming;
        let mut stepper = Stepper::default();

        // The instruction with its real opcode.
        macro_rules! op {
            () => {
                if IS_TRACED { code.op(code.pc_of(pc)) } else { *pc }
            };
        }
        macro_rules! register {
            ($field:ident) => {
                *registers.add((*pc).$field.into())
            };
        }
        macro_rules! operand {
            () => {
                *std::hint::select_unpredictable((*pc).c & LITERAL != 0, literals, registers.cast_const())
                    .add((*pc).c.into())
            };
        }
        macro_rules! entry {
            ($table:ident) => {
                linked.$table.get_unchecked((*pc).x as usize)
            };
        }
        macro_rules! window {
            ($count:expr) => {
                std::slice::from_raw_parts(&raw const register!(c), $count.into())
            };
        }

        'outcome: loop {
            registers = frame.current().registers();
            if outcome == Value::THROWN {
                (*pc).seen |= seen::THROWN;
                if IS_TRACED {
                    _ = stepper.end_call(cx, frame, true);
                    registers = frame.current().registers();
                }
                match slow::unwind(cx, frame, code.pc_of(pc)) {
                    slow::Unwound::Leave(result) => return result,
                    slow::Unwound::Handler(target) => pc = ops.add(target as usize),
                    slow::Unwound::Outcome(value) => {
                        outcome = value;
                        continue;
                    }
                }
            } else if outcome != Value::UNSET {
                if let Some(written) = code.op(code.pc_of(pc)).written() {
                    *registers.add(written.into()) = outcome;
                }
                pc = pc.add(1);
            }

            loop {
                macro_rules! next {
                    () => {{
                        pc = pc.add(1);
                        continue;
                    }};
                    ($value:expr) => {{
                        register!(a) = $value;
                        next!()
                    }};
                    ($seen:ident, $value:expr) => {{
                        (*pc).seen |= seen::$seen;
                        next!($value)
                    }};
                }
                // Saves the PC, and runs what may call Ruby.
                macro_rules! attempt {
                    ($work:expr) => {{
                        (*record).site = pc as usize;
                        let result: Value = $work;
                        registers = frame.current().registers();
                        if result == Value::THROWN {
                            outcome = result;
                            continue 'outcome;
                        }
                        result
                    }};
                }
                macro_rules! call {
                    ($work:expr) => {{
                        let result = attempt!($work);
                        next!(result)
                    }};
                }
                macro_rules! branch {
                    ($jumps:expr) => {{
                        if $jumps {
                            (*pc).seen |= seen::TAKEN;
                            pc = ops.add((*pc).y as usize);
                        } else {
                            (*pc).seen |= seen::NOT_TAKEN;
                            pc = pc.add(1);
                        }
                        continue;
                    }};
                }
                macro_rules! integers {
                    ($left:ident, $right:ident) => {
                        ($left.bits() & $right.bits() & cx.fast_paths.get().integer != 0)
                            .then_some(($left.bits() as i64, $right.bits() as i64))
                    };
                }
                macro_rules! operator {
                    ($left:ident, $right:ident) => {
                        call!(slow::operator(cx, entry!(sites), *registers, $left, &[$right]))
                    };
                }
                // `$tagged` works on the operands as they are tagged, and gives a tagged result.
                macro_rules! arithmetic {
                    (|$x:ident, $y:ident| $tagged:expr $(, $float:tt)?) => {{
                        let (left, right) = (register!(b), operand!());
                        if let Some(($x, $y)) = integers!(left, right) && let Some(bits) = $tagged {
                            next!(INTEGERS, Value::from_bits(bits as u64))
                        }
                        $(if let Some((x, y, kinds)) = floats(cx, left, right) {
                            (*pc).seen |= kinds;
                            next!(cx.box_float(x $float y))
                        })?
                        operator!(left, right)
                    }};
                }
                macro_rules! answer {
                    ($seen:expr, $truth:expr) => {{
                        let (truth, branches) = ($truth, (*pc).y != 0);
                        (*pc).seen |= $seen;
                        register!(a) = Value::bool(truth);
                        pc = pc.add(1);
                        if branches {
                            branch!(truth == (op!().code == Opcode::JumpIf))
                        }
                        continue;
                    }};
                }
                macro_rules! compare {
                    ($holds:tt $(, $by_identity:literal)?) => {{
                        let (left, right) = (register!(b), operand!());
                        if let Some((x, y)) = integers!(left, right) {
                            answer!(seen::INTEGERS, x $holds y)
                        }
                        // An Integer beyond 2^53 is compared exactly, by the builtin.
                        if let Some((x, y, kinds)) = floats(cx, left, right)
                            && (kinds == seen::FLOATS || x.abs().max(y.abs()) < 9e15)
                        {
                            answer!(kinds, x $holds y)
                        }
                        $(if $by_identity && is_only_equal_to_itself(cx, left) {
                            answer!(seen::IDENTITY, left.bits() $holds right.bits())
                        })?
                        operator!(left, right)
                    }};
                }

                if IS_TRACED {
                    let has_ended = stepper.end_call(cx, frame, false);
                    if has_ended.is_ok() && (*pc).code != Opcode::Traced {
                        (*record).site = pc as usize;
                        return Value::RESUME;
                    }
                    attempt!(Value::from_result(
                        has_ended.and_then(|()| stepper.step(cx, frame, code.pc_of(pc))).map(|()| Value::NIL)
                    ));
                }
                match op!().code {
                    Opcode::Traced => {
                        (*record).site = pc as usize;
                        let result = stepping::run(cx, record, frame);
                        if result != Value::RESUME {
                            return result;
                        }
                        (pc, outcome) = ((*record).site as *mut Op, Value::UNSET);
                        continue 'outcome;
                    }
                    Opcode::Move => next!(operand!()),
                    Opcode::Load => next!(*entry!(literals)),
                    // These two save the PC only so that a sample of their allocation has its line.
                    Opcode::NewString => {
                        (*record).site = pc as usize;
                        next!(slow::new_string(cx, *entry!(literals), (*pc).b != 0))
                    }
                    Opcode::NewArray => {
                        (*record).site = pc as usize;
                        next!(cx.array(window!((*pc).b)).value())
                    }
                    Opcode::GetOuter => next!(*frame.outer((*pc).b).registers().add((*pc).x as usize)),
                    Opcode::SetOuter => {
                        frame.outer((*pc).b).set_local((*pc).x as u16, operand!());
                        next!()
                    }
                    Opcode::GetBlockParameter
                        if (*pc).c != 0 && slow::may_yield_instead(cx, code, frame.outer((*pc).b), (*pc).x as u16) =>
                    {
                        next!(Value::UNSET)
                    }
                    Opcode::GetBlockParameter => call!(cx.block_parameter(frame.outer((*pc).b), (*pc).x as u16)),
                    Opcode::GetIvar => next!(entry!(ivars).get(cx, *registers)),
                    Opcode::SetIvar => {
                        let (cache, value) = (entry!(ivars), operand!());
                        if !cache.try_set(*registers, value) {
                            attempt!(Value::from_result(cache.set_slowly(cx, *registers, value).map(|()| value)));
                        }
                        next!()
                    }
                    Opcode::GetConstant => match entry!(constants).hit(Value::NIL) {
                        Some(value) => next!(value),
                        None => call!(Value::from_result(entry!(constants).get_lexical(cx, code))),
                    },
                    Opcode::GetScoped => match entry!(constants).hit(register!(b)) {
                        Some(value) => next!(value),
                        None => call!(Value::from_result(entry!(constants).get_scoped(cx, code, register!(b)))),
                    },
                    Opcode::GetOnce => next!(entry!(constants).value.get()),
                    Opcode::SetOnce => {
                        entry!(constants).keep(code, Value::NIL, operand!());
                        next!()
                    }
                    Opcode::ToAry if register!(b).class_key() == ClassKey::ARRAY => next!(ARRAY, register!(b)),
                    Opcode::ToAry => {
                        (*pc).seen |= seen::UNUSUAL;
                        call!(Value::from_result(slow::to_ary(cx, register!(b))))
                    }
                    Opcode::Element => next!(register!(b).as_array().unwrap_unchecked().at((*pc).x.into())),
                    Opcode::Helper => {
                        let (origin, values) =
                            (Origin { code, this: *registers, frame: Some(frame) }, window!((*pc).b));
                        (*pc).seen |= slow::kinds_for_helper(values);
                        call!(call_helper(cx, (*pc).x as usize, &origin, values))
                    }

                    Opcode::Jump => pc = ops.add((*pc).y as usize),
                    Opcode::Repeat => {
                        if cx.needs_attention(record as usize) {
                            attempt!(Value::from_result(cx.attend().map(|()| Value::NIL)));
                        }
                        let iterations = code.profile.iterations.get();
                        code.profile.iterations.set(iterations.wrapping_add(1));
                        pc = ops.add((*pc).y as usize);
                        if iterations >= code.profile.next_loop_check.get() {
                            (*record).site = pc as usize;
                            let result = slow::enter_loop(cx, record, frame);
                            if result != Value::RESUME {
                                return result;
                            }
                            (pc, outcome) = ((*record).site as *mut Op, Value::from_bits(cx.scratch));
                            continue 'outcome;
                        }
                    }
                    Opcode::JumpIf => branch!(register!(b).is_truthy()),
                    Opcode::JumpUnless => branch!(!register!(b).is_truthy()),
                    Opcode::JumpIfNil => branch!(register!(b).is_nil()),
                    Opcode::JumpIfSet => branch!(register!(b) != Value::UNSET),
                    Opcode::Return => return operand!(),
                    Opcode::FarReturn | Opcode::Break
                        if frame.is_lambda() && code.body.handler_at(code.pc_of(pc)).is_none() =>
                    {
                        return operand!();
                    }
                    Opcode::FarReturn => call!(Value::from_result(Err(cx.return_from(frame, operand!())))),
                    Opcode::Break => call!(Value::from_result(Err(cx.break_from(frame, operand!())))),
                    Opcode::Catch => next!(TAKEN, std::mem::take(&mut cx.thrown)),
                    Opcode::Rethrow => call!(Value::from_result(Err(cx.rethrow(register!(b))))),

                    Opcode::Send => {
                        let site = entry!(sites);
                        call!(site.call(cx, *registers, register!(b), window!(site.count), None))
                    }
                    Opcode::Call | Opcode::Super => {
                        call!(Value::from_result(slow::call(cx, frame, op!(), entry!(sites))))
                    }
                    Opcode::Yield => {
                        let site = entry!(sites);
                        call!(site.yield_to(cx, frame.home().block(), window!(site.count)))
                    }
                    Opcode::Allocate => call!(Value::from_result(entry!(sites).allocate(cx, register!(b)))),
                    Opcode::Stringify if register!(b).kind() == Kind::String => next!(IDENTITY, register!(b)),
                    Opcode::Stringify => call!(slow::stringify(cx, entry!(sites), register!(b))),
                    Opcode::Not if is_only_equal_to_itself(cx, register!(b)) => {
                        next!(IDENTITY, Value::bool(!register!(b).is_truthy()))
                    }
                    Opcode::Not => call!(slow::operator(cx, entry!(sites), *registers, register!(b), &[])),
                    Opcode::SetIndex => {
                        let (receiver, index, value) = (register!(b), operand!(), register!(a));
                        match plain_array(cx, receiver).zip(index.as_fixnum()) {
                            Some((array, at)) if (at as usize) < array.len() && !receiver.is_frozen() => {
                                (*pc).seen |= seen::ARRAY;
                                array.set(cx, at as usize, value);
                            }
                            _ => _ = attempt!(slow::operator(cx, entry!(sites), *registers, receiver, &[index, value])),
                        }
                        next!()
                    }
                    Opcode::Index => {
                        let (receiver, index) = (register!(b), operand!());
                        match plain_array(cx, receiver).zip(index.as_fixnum()) {
                            Some((array, at)) => match array.get(at as usize) {
                                Some(element) => next!(ARRAY, element),
                                None => {
                                    (*pc).seen |= seen::UNUSUAL;
                                    next!(ARRAY, array.at(at))
                                }
                            },
                            None => operator!(receiver, index),
                        }
                    }
                    Opcode::Add => arithmetic!(|x, y| x.checked_add(y - 1), +),
                    Opcode::Subtract => arithmetic!(|x, y| x.checked_sub(y - 1), -),
                    Opcode::Multiply => arithmetic!(|x, y| (x >> 1).checked_mul(y - 1).map(|product| product | 1), *),
                    Opcode::Divide => {
                        arithmetic!(|x, y| (y != 1 && y != -1).then(|| floor_div(x >> 1, y >> 1) << 1 | 1), /)
                    }
                    Opcode::Modulo => arithmetic!(|x, y| (y != 1).then(|| floor_mod(x >> 1, y >> 1) << 1 | 1)),
                    Opcode::BitAnd => arithmetic!(|x, y| Some(x & y)),
                    Opcode::BitOr => arithmetic!(|x, y| Some(x | y)),
                    Opcode::BitXor => arithmetic!(|x, y| Some(x ^ y | 1)),
                    Opcode::ShiftLeft => arithmetic!(|x, y| shift_left(x - 1, y >> 1)),
                    Opcode::ShiftRight => arithmetic!(|x, y| (y > 0).then(|| x >> (y >> 1).min(63) | 1)),
                    Opcode::Less => compare!(<),
                    Opcode::LessOrEqual => compare!(<=),
                    Opcode::Greater => compare!(>),
                    Opcode::GreaterOrEqual => compare!(>=),
                    Opcode::Equal | Opcode::CaseEqual => compare!(==, true),
                    Opcode::NotEqual => compare!(!=, true),
                }
            }
        }
    }
}

/// The operands as floats, if one is a Float and the other a Float or a fixnum, and which is which.
#[inline(always)]
fn floats(cx: &Cx, left: Value, right: Value) -> Option<(f64, f64, u8)> {
    let paths = cx.fast_paths.get();
    match (left.as_flonum(), right.as_flonum()) {
        (Some(x), Some(y)) if paths.float => Some((x, y, seen::FLOATS)),
        (Some(x), None) if paths.float => Some((x, right.as_fixnum()? as f64, seen::FLOAT_INTEGER)),
        (None, Some(y)) if paths.integer != 0 => Some((left.as_fixnum()? as f64, y, seen::INTEGER_FLOAT)),
        _ => None,
    }
}

/// Whether `value` is nil, true, false or a Symbol, with its builtin comparisons.
#[inline(always)]
fn is_only_equal_to_itself(cx: &Cx, value: Value) -> bool {
    (value.bits() & 7 == 4 || value == Value::FALSE) && cx.fast_paths.get().identity
}

#[inline(always)]
fn plain_array(cx: &Cx, value: Value) -> Option<crate::Array> {
    value.header().filter(|header| header.key() == ClassKey::ARRAY && cx.fast_paths.get().array)?;
    value.as_array()
}

#[inline(always)]
fn shift_left(doubled: i64, count: i64) -> Option<i64> {
    let shifted = doubled.checked_shl(u32::try_from(count).ok()?)?;
    (shifted >> count == doubled).then_some(shifted | 1)
}

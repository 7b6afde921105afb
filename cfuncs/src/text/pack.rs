//! `Array#pack` and `String#unpack`.

use std::ops::ControlFlow;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Array, Block, Core, Cx, Encoding, Result, Str, Sym, Thrown, Value, methods, raise};
use lazuli_text::big::BigInt;
use lazuli_text::pack::{self, Item};

use super::checks::check_ascii_compatible;
use super::string::bytes::low_word;
use super::{OrRaise, check_writable};
use crate::numeric::parsed_integer;

/// Most results fit in this many bytes.
const USUAL_SIZE: usize = 512;

enum Failure {
    Template(lazuli_text::Error),
    Thrown(Thrown),
}

impl From<lazuli_text::Error> for Failure {
    fn from(error: lazuli_text::Error) -> Failure {
        Failure::Template(error)
    }
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Thrown(thrown)
    }
}

/// The hidden variable in which a packed string keeps the strings that it points to.
fn pointees(cx: &Cx) -> Sym {
    cx.intern("pointees")
}

struct Elements<'a> {
    cx: &'a mut Cx,
    array: Array,
    taken: usize,
    pointees: Option<Array>,
}

impl Elements<'_> {
    fn next(&mut self) -> Result<Value> {
        self.taken += 1;
        self.array.get(self.taken - 1).ok_or_else(|| self.cx.error(Core::ArgumentError, "too few arguments"))
    }

    fn integer(&mut self) -> Result<Value> {
        self.next().and_then(|value| self.cx.to_integer(value))
    }
}

impl pack::Source for Elements<'_> {
    type Error = Failure;

    fn remaining(&self) -> usize {
        self.array.len().saturating_sub(self.taken)
    }

    fn expect_size(&mut self, bytes: usize) -> Result<(), Failure> {
        Ok(self.cx.check_halt().and_then(|()| self.cx.check_allocation(bytes))?)
    }

    #[inline(always)]
    fn wrapping_integer(&mut self) -> Result<u64, Failure> {
        let Some(small) = self.array.get(self.taken).and_then(Value::as_fixnum) else {
            return Ok(low_word(self.integer()?));
        };
        self.taken += 1;
        Ok(small as u64)
    }

    fn small_integer(&mut self) -> Result<i64, Failure> {
        Ok(self.integer().and_then(|integer| self.cx.to_i64(integer))?)
    }

    fn big_integer(&mut self) -> Result<BigInt, Failure> {
        Ok(super::format::big(self.integer()?))
    }

    fn float(&mut self) -> Result<f64, Failure> {
        Ok(self.next().and_then(|value| self.cx.to_f64(value))?)
    }

    fn bytes(&mut self, letter: u8) -> Result<&[u8], Failure> {
        let value = self.next()?;
        Ok(match letter {
            b'M' => self.cx.to_s(value)?.as_bytes(self.cx),
            _ if value.is_nil() && !matches!(letter, b'm' | b'u') => &[],
            _ => self.cx.to_str(value)?.as_bytes(self.cx),
        })
    }

    fn pointer(&mut self, min_len: Option<usize>) -> Result<usize, Failure> {
        let Some(value) = self.next()?.non_nil() else { return Ok(0) };
        let (text, cx) = (self.cx.to_str(value)?, &mut *self.cx);
        if let Some(wanted) = min_len.filter(|&wanted| text.len() < wanted) {
            return Err(cx
                .error(Core::ArgumentError, format!("too short buffer for P({} for {wanted})", text.len()))
                .into());
        }
        // Native code may read it as a C string.
        let kept = cx.string_in(&[text.as_bytes(cx), b"\0"].concat(), text.encoding());
        self.pointees.get_or_insert_with(|| cx.array(&[])).push(cx, kept.value());
        Ok(kept.as_bytes(cx).as_ptr() as usize)
    }
}

#[methods("Array")]
impl Arrays {
    #[method]
    fn pack(cx: &mut Cx, this: Array, template: Str, keywords: Keywords) -> Result<Str> {
        check_ascii_compatible(cx, template)?;
        let given =
            if keywords.0.is_some() { keywords.only(cx, ["buffer"])?[0].and_then(Value::non_nil) } else { None };
        let buffer = given.and_then(Value::as_str);
        if let (Some(odd), None) = (given, buffer) {
            raise!(cx, TypeError, "buffer must be String, not {}", cx.type_name(odd));
        }
        // Only `@` and `X` reach back into the buffer.
        let reaches_back = buffer.is_some() && memchr::memchr2(b'@', b'X', template.as_bytes(cx)).is_some();
        let mut out = Vec::with_capacity(USUAL_SIZE);
        buffer.filter(|_| reaches_back).inspect(|it| out.extend_from_slice(it.as_bytes(cx)));
        let (original, template) = (template, template.snapshot(cx));
        let mut elements = Elements { cx, array: this, taken: 0, pointees: None };
        let (outcome, kept) = (pack::pack(&template, &mut elements, &mut out), elements.pointees);
        let encoding = outcome.or_else(|failure| match failure {
            Failure::Template(error) => Err(error).or_raise(cx),
            Failure::Thrown(thrown) => Err(thrown),
        })?;
        if original.len() != template.len() {
            raise!(cx, RuntimeError, "format string modified");
        }
        cx.check_allocation(out.len())?;
        let result = buffer.unwrap_or_else(|| cx.string_with_capacity(out.len(), encoding));
        check_writable(cx, result)?;
        if reaches_back {
            result.set_bytes(cx, &out)
        } else {
            result.append(cx, &out)
        }
        if encoding == Encoding::UTF_8 {
            result.set_encoding(encoding);
        }
        kept.inspect(|kept| cx.init_ivar(result.value(), pointees(cx), kept.value()));
        Ok(result)
    }
}

/// Follows only an address that `pack` put into this very string.
fn dereference(cx: &mut Cx, packed: Str, address: usize, len: Option<usize>) -> Result<Value> {
    if address == 0 {
        return Ok(Value::NIL);
    }
    let Some(kept) = cx.ivar(packed.value(), pointees(cx)).and_then(Value::as_array) else {
        raise!(cx, ArgumentError, "no associated pointer");
    };
    let Some(text) = kept.iter().filter_map(Value::as_str).find(|it| it.as_bytes(cx).as_ptr() as usize == address)
    else {
        raise!(cx, ArgumentError, "non associated pointer");
    };
    let end =
        len.or_else(|| memchr::memchr(0, text.as_bytes(cx))).unwrap_or_default().min(text.len().saturating_sub(1));
    Ok(cx.string_in(&text.as_bytes(cx)[..end], text.encoding()).value())
}

/// Passes `take` each value, or the number of those that are missing, until it returns false.
///
/// # Safety
/// `take` must not let anything write to either String.
unsafe fn unpack(
    cx: &mut Cx,
    this: Str,
    template: Str,
    keywords: Keywords,
    mut take: impl FnMut(&mut Cx, Result<Value, usize>) -> Result<bool>,
) -> Result<()> {
    let offset = if keywords.0.is_some() { keywords.only(cx, ["offset"])?[0] } else { None };
    let Ok(offset) = usize::try_from(offset.map_or(Ok(0), |it| cx.to_i64(it))?) else {
        raise!(cx, ArgumentError, "offset can't be negative");
    };
    check_ascii_compatible(cx, template)?;
    let mut step = |cx: &mut Cx, item: Item| {
        cx.check_halt()?;
        let value = match item {
            Item::Integer(integer) => Ok(parsed_integer(cx, integer)),
            Item::Float(number) => Ok(cx.float(number)),
            Item::String(bytes, encoding) => Ok(cx.string_in(&bytes, encoding).value()),
            Item::Pointer(address, len) => Ok(dereference(cx, this, address, len)?),
            Item::Missing(count) => Err(count),
        };
        take(cx, value)
    };
    // SAFETY: the caller's promise, and the rest of a step runs no Ruby.
    let (template, data) = unsafe { (template.as_bytes_unchecked(), this.as_bytes_unchecked()) };
    let outcome = pack::unpack(template, data, offset, |item| match step(cx, item) {
        Ok(true) => ControlFlow::Continue(()),
        ended => ControlFlow::Break(ended),
    });
    outcome.or_raise(cx)?.break_value().transpose().map(drop)
}

#[methods("String")]
impl Strings {
    #[method]
    fn unpack(
        cx: &mut Cx,
        this: Str,
        template: Str,
        keywords: Keywords,
        block: Option<Block>,
    ) -> Result<Option<Array>> {
        if let Some(block) = block {
            // The block may write to either string.
            let (text, template) = (this.copy(cx), super::string::snapshot(cx, template));
            cx.copy_ivars(this.value(), text.value());
            text.value().freeze();
            let take = |cx: &mut Cx, item: Result<Value, usize>| {
                item.map_or(Ok(true), |it| cx.yield_to(block, &[it]).map(|_| true))
            };
            // SAFETY: both are frozen.
            unsafe { unpack(cx, text, template, keywords, take) }?;
            return Ok(None);
        }
        let values = cx.array(&[]);
        let take = |cx: &mut Cx, item: Result<Value, usize>| {
            match item {
                Ok(value) => cx.check_memory().map(|()| values.push(cx, value))?,
                Err(missing) => {
                    cx.check_array_size(values.len().saturating_add(missing))?;
                    values.resize(cx, values.len() + missing, Value::NIL);
                }
            }
            Ok(true)
        };
        // SAFETY: `take` runs no Ruby.
        unsafe { unpack(cx, this, template, keywords, take) }?;
        Ok(Some(values))
    }

    #[method]
    fn unpack1(cx: &mut Cx, this: Str, template: Str, keywords: Keywords) -> Result<Option<Value>> {
        let mut first = None;
        let take = |_: &mut Cx, item: Result<Value, usize>| {
            first = item.ok();
            Ok(first.is_none())
        };
        // SAFETY: `take` runs no Ruby.
        unsafe { unpack(cx, this, template, keywords, take) }?;
        Ok(first)
    }
}

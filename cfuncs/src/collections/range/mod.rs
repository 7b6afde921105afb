//! Range's construction, equality and text, and Ranges as spans of indices.

use lazuli_interp::{Core, Cx, Object, Range, Result, Str, Sym, Value, methods, raise, sym};

use super::contents::{digest, hash_contents, is_leaf};
use crate::base::guard_recursion;

/// A Range whose ends have been converted to indices, which count from the end if they are negative.
#[derive(Clone, Copy)]
pub struct Span {
    first: i64,
    last: i64,
    excludes_last: bool,
}

impl Span {
    /// `None` if the value is not like a Range.
    #[inline]
    pub fn of(cx: &mut Cx, value: Value) -> Result<Option<Span>> {
        match cx.as_range(value) {
            Some(range) => Span::between(cx, range).map(Some),
            None if value.is_cell() => Span::of_other(cx, value),
            None => Ok(None),
        }
    }

    #[cold]
    fn of_other(cx: &mut Cx, value: Value) -> Result<Option<Span>> {
        cx.try_to_range(value)?.map(|range| Span::between(cx, range)).transpose()
    }

    #[inline(always)]
    fn between(cx: &mut Cx, Range { begin, end, excludes_end }: Range) -> Result<Span> {
        let first = if begin.is_nil() { 0 } else { cx.to_i64(begin)? };
        let last = if end.is_nil() { -1 } else { cx.to_i64(end)? };
        Ok(Span { first, last, excludes_last: excludes_end && !end.is_nil() })
    }

    /// Its start and its length among `len` elements. Either may reach past them.
    pub fn locate(self, len: usize) -> Option<(usize, usize)> {
        let [first, last] = [self.first, self.last].map(|index| if index < 0 { index + len as i64 } else { index });
        let count = last.saturating_sub(first).saturating_add(i64::from(!self.excludes_last));
        Some((usize::try_from(first).ok()?, count.max(0) as usize))
    }
}

fn parts(this: Object) -> [Value; 3] {
    [0, 1, 2].map(|index| this.field(index))
}

fn is_same(
    cx: &mut Cx,
    name: Sym,
    this: Object,
    other: Value,
    matches: fn(&mut Cx, Value, Value) -> Result<bool>,
) -> Result<bool> {
    let Some(Range { begin, end, excludes_end }) = cx.as_range(other) else { return Ok(false) };
    guard_recursion(cx, name, this.value(), other, |cx, is_recursive| {
        Ok(is_recursive
            || matches(cx, this.field(0), begin)?
                && matches(cx, this.field(1), end)?
                && this.field(2).is_truthy() == excludes_end)
    })
}

fn join_ends(cx: &mut Cx, this: Object, show: impl Fn(&mut Cx, Value) -> Result<Str>) -> Result<Str> {
    let text = show(cx, this.field(0))?.copy(cx);
    let end = show(cx, this.field(1))?;
    text.concat(
        cx,
        cx.string_in(if this.field(2).is_truthy() { b"..." } else { b".." }, lazuli_interp::Encoding::US_ASCII),
    )?;
    text.concat(cx, end).map(|()| text)
}

fn fill(cx: &mut Cx, this: Object, parts: [Value; 3]) -> Result<()> {
    cx.check_mutable(this.value())?;
    if !this.field(2).is_nil() {
        let message = "'initialize' called twice".into();
        return Err(cx.name_error(Core::NameError, message, sym::INITIALIZE, this.value()));
    }
    parts.into_iter().enumerate().for_each(|(index, part)| this.set_field(index, part));
    Ok(())
}

#[methods("Range")]
impl Ranges {
    #[method(private)]
    fn initialize(cx: &mut Cx, this: Object, begin: Value, end: Value, excludes_end: Option<bool>) -> Result<()> {
        let is_sure = begin.is_fixnum() && end.is_fixnum() || begin.is_nil() || end.is_nil();
        if !is_sure && cx.try_call(begin, sym::COMPARE, &[end])?.is_none_or(Value::is_nil) {
            raise!(cx, ArgumentError, "bad value for range");
        }
        fill(cx, this, [begin, end, Value::bool(excludes_end == Some(true))])?;
        if cx.class_of(this.value()) == cx.core(Core::Range) {
            this.value().freeze();
        }
        Ok(())
    }

    /// `dup` has copied the fields already.
    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Object, source: Value) -> Result<Object> {
        let source = source
            .as_object()
            .filter(|_| cx.is_a(source, Core::Range))
            .ok_or_else(|| cx.wrong_type(source, "Range"))?;
        cx.check_mutable(this.value())?;
        this.set_field(2, Value::NIL);
        fill(cx, this, parts(source)).map(|()| this)
    }

    #[method("==")]
    fn equals(cx: &mut Cx, this: Object, other: Value) -> Result<bool> {
        is_same(cx, sym::EQUAL, this, other, Cx::is_equal)
    }

    #[method("eql?")]
    fn is_eql(cx: &mut Cx, this: Object, other: Value) -> Result<bool> {
        is_same(cx, sym::EQL, this, other, Cx::is_eql)
    }

    #[method]
    fn hash(cx: &mut Cx, this: Object) -> Result<i64> {
        let is_flat = parts(this).into_iter().all(is_leaf);
        hash_contents(cx, this.value(), is_flat, |cx| digest(cx, u64::MAX, parts(this).into_iter()))
    }

    #[method]
    fn to_s(cx: &mut Cx, this: Object) -> Result<Str> {
        join_ends(cx, this, Cx::to_s)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: Object) -> Result<Str> {
        let is_unbounded = this.field(0).is_nil() && this.field(1).is_nil();
        guard_recursion(cx, sym::INSPECT, this.value(), Value::NIL, |cx, is_recursive| match is_recursive {
            true => Ok(cx.string(if this.field(2).is_truthy() { "(... ... ...)" } else { "(... .. ...)" })),
            false => {
                join_ends(
                    cx,
                    this,
                    |cx, end| if end.is_nil() && !is_unbounded { Ok(cx.string("")) } else { cx.inspect(end) },
                )
            }
        })
    }

    /// Whether it can stand for a Range of indices.
    #[method("like?", singleton, primitive)]
    fn is_like(cx: &mut Cx, _: Value, value: Value) -> Result<bool> {
        Ok(cx.try_to_range(value)?.is_some())
    }

    /// The order of two values, or 2 if they have none, so that `<= 0` is false for them.
    #[method(primitive)]
    fn rank(cx: &mut Cx, _: Value, left: Value, right: Value) -> Result<i64> {
        match cx.call(left, sym::COMPARE, &[right])? {
            Value::NIL => Ok(2),
            result => crate::numeric::order_from(cx, result, left, right).map(|order| order as i64),
        }
    }
}

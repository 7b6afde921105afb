//! Ruby's implicit conversions, and the traits that apply them to a builtin's parameters and result.

use lazuli_text::big::{self, BigInt};
use num_traits::ToPrimitive;

use crate::heap::Kind;
use crate::{Array, Core, Cx, Gc, Hash, Name, Native, Object, Result, Str, Sym, Thrown, Validity, Value, raise, sym};

/// A type that a builtin's parameter can have.
pub trait FromValue: Sized {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Self>;
}

/// A type that a builtin can return.
pub trait IntoValue {
    fn into_value(self, cx: &Cx) -> Value;
}

macro_rules! conversions {
    (from: $($from:ty => |$cx:pat_param, $value:ident| $convert:expr,)*) => {$(
        impl FromValue for $from {
            #[inline]
            fn from_value($cx: &mut Cx, $value: Value) -> Result<Self> {
                $convert
            }
        }
    )*};
    (into: $($into:ty => |$cx:pat_param, $this:pat_param| $convert:expr,)*) => {$(
        impl IntoValue for $into {
            #[inline]
            fn into_value(self, $cx: &Cx) -> Value {
                let $this = self;
                $convert
            }
        }
    )*};
}

conversions! { from:
    Value => |_, value| Ok(value),
    bool => |_, value| Ok(value.is_truthy()),
    i64 => |cx, value| cx.to_i64(value),
    f64 => |cx, value| cx.to_f64(value),
    Str => |cx, value| cx.to_str(value),
    Array => |cx, value| cx.to_ary(value),
    Hash => |cx, value| cx.to_hash(value),
    Sym => |cx, value| cx.to_sym(value),
    Object => |cx, value| value.as_object().ok_or_else(|| cx.wrong_type(value, "Object")),
}

conversions! { into:
    Value => |_, value| value,
    () => |_, ()| Value::NIL,
    bool => |_, truth| Value::bool(truth),
    u8 => |_, number| Value::fixnum(number.into()),
    u32 => |_, number| Value::fixnum(number.into()),
    i32 => |_, number| Value::fixnum(number.into()),
    i64 => |cx, number| cx.integer(number),
    u64 => |cx, number| i64::try_from(number).map_or_else(|_| cx.big_integer(number.into()), |it| cx.integer(it)),
    usize => |cx, number| (number as u64).into_value(cx),
    BigInt => |cx, number| cx.big_integer(number),
    f64 => |cx, number| cx.float(number),
    String => |cx, text| cx.string(text).value(),
    &str => |cx, text| cx.string(text).value(),
    Str => |_, handle| handle.value(),
    Array => |_, handle| handle.value(),
    Hash => |_, handle| handle.value(),
    Object => |_, handle| handle.value(),
    Sym => |_, name| name.value(),
    std::cmp::Ordering => |_, order| Value::fixnum(order as i64),
}

impl<T: Native> FromValue for Gc<T> {
    #[inline]
    fn from_value(cx: &mut Cx, value: Value) -> Result<Self> {
        value.downcast().ok_or_else(|| {
            let expected = match T::KIND {
                Kind::Class => "Module",
                Kind::Proc => "Proc",
                _ => std::any::type_name::<T>().trim_end_matches('>').rsplit("::").next().unwrap_or_default(),
            };
            cx.wrong_type(value, expected)
        })
    }
}

impl<T> IntoValue for Gc<T> {
    #[inline]
    fn into_value(self, _: &Cx) -> Value {
        self.value()
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline]
    fn into_value(self, cx: &Cx) -> Value {
        self.map_or(Value::NIL, |value| value.into_value(cx))
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self, cx: &Cx) -> Value {
        cx.array_from(self.into_iter().map(|item| item.into_value(cx))).value()
    }
}

impl<A: IntoValue, B: IntoValue> IntoValue for (A, B) {
    fn into_value(self, cx: &Cx) -> Value {
        cx.array(&[self.0.into_value(cx), self.1.into_value(cx)]).value()
    }
}

#[allow(clippy::wrong_self_convention)]
impl Cx {
    /// Converts with `method`, which must be there and give what `cast` accepts.
    pub fn convert<T>(
        &mut self,
        value: Value,
        target: &str,
        method: impl Name,
        cast: impl Fn(Value) -> Option<T>,
    ) -> Result<T> {
        if let Some(already) = cast(value) {
            return Ok(already);
        }
        let method = method.to_sym(self);
        let Some(result) = self.try_call(value, method, &[])? else {
            let is_implicit = matches!(
                self.symbol_bytes(method),
                b"to_int" | b"to_ary" | b"to_str" | b"to_sym" | b"to_hash" | b"to_proc" | b"to_io"
            );
            let verb = if is_implicit { "no implicit conversion of" } else { "can't convert" };
            raise!(self, TypeError, "{verb} {} into {target}", self.describe_type(value));
        };
        cast(result).ok_or_else(|| self.conversion_mismatch(value, target, method, result))
    }

    /// Like `convert`, but a missing method or a nil result gives `None`.
    pub fn try_convert<T>(
        &mut self,
        value: Value,
        target: &str,
        method: impl Name,
        cast: impl Fn(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        if let Some(already) = cast(value) {
            return Ok(Some(already));
        }
        let method = method.to_sym(self);
        let Some(result) = self.try_call(value, method, &[])?.and_then(Value::non_nil) else { return Ok(None) };
        cast(result).map(Some).ok_or_else(|| self.conversion_mismatch(value, target, method, result))
    }

    #[cold]
    pub fn conversion_mismatch(&mut self, value: Value, target: &str, method: Sym, result: Value) -> Thrown {
        let (from, method, given) = (self.type_name(value), self.text(method), self.type_name(result));
        self.error(Core::TypeError, format!("can't convert {from} to {target} ({from}#{method} gives {given})"))
    }

    #[inline]
    pub fn to_str(&mut self, value: Value) -> Result<Str> {
        value.as_str().map_or_else(|| self.convert(value, "String", sym::TO_STR, Value::as_str), Ok)
    }

    pub fn try_to_str(&mut self, value: Value) -> Result<Option<Str>> {
        self.try_convert(value, "String", sym::TO_STR, Value::as_str)
    }

    #[inline]
    pub fn to_ary(&mut self, value: Value) -> Result<Array> {
        value.as_array().map_or_else(|| self.convert(value, "Array", sym::TO_ARY, Value::as_array), Ok)
    }

    #[inline]
    pub fn try_to_ary(&mut self, value: Value) -> Result<Option<Array>> {
        self.try_convert(value, "Array", sym::TO_ARY, Value::as_array)
    }

    #[inline]
    pub fn to_hash(&mut self, value: Value) -> Result<Hash> {
        value.as_hash().map_or_else(|| self.convert(value, "Hash", sym::TO_HASH, Value::as_hash), Ok)
    }

    pub fn try_to_hash(&mut self, value: Value) -> Result<Option<Hash>> {
        self.try_convert(value, "Hash", sym::TO_HASH, Value::as_hash)
    }

    /// An Integer of any size, through `to_int`.
    pub fn to_integer(&mut self, value: Value) -> Result<Value> {
        self.convert(value, "Integer", sym::TO_INT, |it| it.is_integer().then_some(it))
    }

    /// An index or a count, through `to_int`.
    #[inline]
    pub fn to_i64(&mut self, value: Value) -> Result<i64> {
        value.as_fixnum().map_or_else(|| self.to_i64_slowly(value), Ok)
    }

    #[cold]
    fn to_i64_slowly(&mut self, value: Value) -> Result<i64> {
        if value.is_nil() {
            raise!(self, TypeError, "no implicit conversion from nil to integer");
        }
        if let Some(number) = value.as_float() {
            let shown = || lazuli_text::float_to_s(number).replace("Infinity", "Inf").replace(".0e", "e");
            let message = || format!("float {} out of range of integer", shown());
            return number.to_i64().ok_or_else(|| self.error(Core::RangeError, message()));
        }
        let integer = self.to_integer(value)?;
        let fitting = integer.as_fixnum().or_else(|| integer.as_bignum()?.to_i64());
        fitting.ok_or_else(|| self.error(Core::RangeError, "bignum too big to convert into 'long'"))
    }

    /// Any Numeric as a float.
    #[inline]
    pub fn to_f64(&mut self, value: Value) -> Result<f64> {
        match value.as_float().or(value.as_fixnum().map(|number| number as f64)) {
            Some(number) => Ok(number),
            None => self.to_f64_slowly(value),
        }
    }

    #[cold]
    fn to_f64_slowly(&mut self, value: Value) -> Result<f64> {
        if let Some(number) = value.as_bignum().map(big::to_float) {
            return Ok(number);
        }
        if !self.is_a(value, Core::Numeric) {
            raise!(self, TypeError, "can't convert {} into Float", self.describe_type(value));
        }
        self.convert(value, "Float", sym::TO_F, Value::as_float)
    }

    /// `Float#to_i`.
    pub fn float_to_integer(&mut self, number: f64) -> Result<Value> {
        if number.abs() < Value::MAX_FIXNUM as f64 {
            return Ok(Value::fixnum(number as i64));
        }
        let whole = big::from_float(number).map(|whole| self.big_integer(whole));
        whole.ok_or_else(|| self.error(Core::FloatDomainError, lazuli_text::float_to_s(number)))
    }

    /// A name given as a Symbol or a String.
    #[inline]
    pub fn to_sym(&mut self, value: Value) -> Result<Sym> {
        if let Some(name) = value.as_symbol() {
            return Ok(name);
        }
        let Some(text) = self.try_to_str(value)? else {
            raise!(self, TypeError, "{} is not a symbol nor a string", self.inspect(value)?.lossy());
        };
        if text.validity() == Validity::Broken {
            let shown = self.inspect(text.value())?.lossy();
            raise!(self, EncodingError, "invalid symbol in encoding {} :{shown}", text.encoding().name());
        }
        Ok(self.intern_in(text.as_bytes(self), text.encoding()))
    }

    /// What interpolation makes of a value.
    pub fn to_s(&mut self, value: Value) -> Result<Str> {
        let text = if value.kind() == Kind::String { value } else { self.call(value, sym::TO_S, &[])? };
        Ok(text.as_str().unwrap_or_else(|| self.string(self.default_to_s(value))))
    }

    pub fn inspect(&mut self, value: Value) -> Result<Str> {
        let shown = self.call(value, sym::INSPECT, &[])?;
        self.to_s(shown)
    }

    /// Ruby's `==`, with identity first.
    #[inline]
    pub fn is_equal(&mut self, left: Value, right: Value) -> Result<bool> {
        if left == right || left.bits() & right.bits() & self.fast_paths.get().integer != 0 {
            return Ok(left == right);
        }
        if let Some((left, right)) = left.as_float().zip(right.as_float()).filter(|_| self.fast_paths.get().float) {
            return Ok(left == right);
        }
        if (left.as_symbol().is_some() || left.is_nil()) && self.fast_paths.get().identity {
            return Ok(false);
        }
        if let Some((text, other)) = left.as_str().zip(right.as_str())
            && self.method_of(left, sym::EQUAL).is_some_and(|it| it.is_builtin() && it.original_name == sym::EQUAL)
        {
            return self.check_halt().map(|()| text.equals(other));
        }
        Ok(self.call(left, sym::EQUAL, &[right])?.is_truthy())
    }
}

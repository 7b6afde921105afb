//! Conversions between Rust's types and Ruby's.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use lazuli_interp::{Encoding, Str, Value as Raw};
use num_traits::ToPrimitive;

use crate::{Error, Result, Value, Vm};

/// A Rust type that can become a Ruby value.
///
/// | Rust | Ruby |
/// |---|---|
/// | `()`, `None` | `nil` |
/// | `bool`, integers, floats | `true` or `false`, Integer, Float |
/// | `&str`, `String`, `char` | a String in UTF-8 |
/// | [`Bytes`], [`Symbol`] | a binary String, a Symbol |
/// | `Vec`, arrays and slices | Array |
/// | `HashMap`, `BTreeMap` | Hash |
/// | a [`HostClass`](crate::HostClass) | an instance of its class |
///
/// ```
/// use lazuli::{IntoRuby, Result, Value, Vm};
///
/// struct Point(f64, f64);
///
/// impl IntoRuby for Point {
///     fn into_ruby(self, vm: &Vm) -> Result<Value> {
///         vm.call_function("Complex", (self.0, self.1))
///     }
/// }
///
/// assert_eq!(Vm::new()?.call::<f64>(Point(3.0, 4.0), "abs", ())?, 5.0);
/// # Ok::<(), lazuli::Error>(())
/// ```
pub trait IntoRuby {
    /// Makes the value in `vm`.
    fn into_ruby(self, vm: &Vm) -> Result<Value>;

    #[doc(hidden)]
    const AS_ARGUMENT: Presence = Presence::Required;
}

/// A Rust type that can be made from a Ruby value.
///
/// The table of [`IntoRuby`] holds this way too, and a value of another class is a TypeError. Nothing is rounded or
/// cut: a Float is no integer, and an Integer that does not fit is a RangeError. `()` takes any value and `bool` its
/// truth, floats take Integers, and `String` takes Symbols and every encoding that converts to UTF-8.
///
/// ```
/// use lazuli::{FromRuby, Result, Value, Vm};
///
/// struct Seconds(f64);
///
/// impl FromRuby for Seconds {
///     fn from_ruby(value: Value, vm: &Vm) -> Result<Seconds> {
///         vm.call(value, "to_f", ()).map(Seconds)
///     }
/// }
///
/// assert_eq!(Vm::new()?.eval::<Seconds>("Time.at(60)")?.0, 60.0);
/// # Ok::<(), lazuli::Error>(())
/// ```
pub trait FromRuby: Sized {
    /// Converts a value of `vm`.
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self>;

    #[doc(hidden)]
    const AS_PARAMETER: Presence = Presence::Required;

    #[doc(hidden)]
    #[inline]
    fn from_argument(argument: Argument, vm: &Vm) -> Result<Self> {
        Self::from_ruby(vm.wrap(argument.0), vm)
    }
}

/// What a type stands for in a list of arguments. Other crates cannot name it.
pub enum Presence {
    Required,
    Optional,
    Absent,
}

/// A value that its caller keeps alive, so that it can be read without a handle. Other crates cannot name it.
pub struct Argument(pub(crate) Raw);

/// A Symbol, by its name.
///
/// ```
/// use lazuli::Symbol;
/// # let vm = lazuli::Vm::new()?;
/// assert_eq!(vm.call::<Symbol>(Symbol("ok".into()), "upcase", ())?.0, "OK");
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Symbol(pub String);

/// The bytes of a String in any encoding. It becomes a binary String.
///
/// ```
/// assert_eq!(lazuli::Vm::new()?.eval::<lazuli::Bytes>("[1, 255].pack('C*')")?.0, [1, 255]);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Bytes(pub Vec<u8>);

impl Vm {
    /// Converts by way of Ruby: a [`Value`] to a Rust type, or Rust data to a `Value`.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let words: lazuli::Value = vm.convert(["a", "b"])?;
    /// assert_eq!(vm.convert::<Vec<String>>(&words)?, ["a", "b"]);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[inline]
    pub fn convert<T: FromRuby>(&self, value: impl IntoRuby) -> Result<T> {
        self.receive(value.into_ruby(self)?)
    }

    #[inline]
    pub(crate) fn receive<T: FromRuby>(&self, value: Value) -> Result<T> {
        self.state().limits.converted.set(0);
        T::from_ruby(value, self)
    }

    #[cold]
    pub(crate) fn wrong_type(&self, raw: Raw, expected: &str) -> Error {
        Error::new("TypeError", format!("wrong argument type {} (expected {expected})", self.cx().describe_type(raw)))
    }

    #[inline]
    fn cast<T>(&self, value: &Value, class: &str, cast: impl FnOnce(Raw) -> Option<T>) -> Result<T> {
        let raw = self.raw(value)?;
        cast(raw).ok_or_else(|| self.wrong_type(raw, class))
    }

    pub(crate) fn new_array(&self, items: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
        let array = self.cx().array(&[]);
        let _root = self.new_handle(array.value(), true);
        for item in items {
            let raw = self.raw(&item?)?;
            array.push(self.cx(), raw);
        }
        Ok(self.wrap(array.value()))
    }

    pub(crate) fn new_hash(&self, pairs: Vec<(Value, Value)>) -> Result<Value> {
        self.enter(|cx| {
            let hash = cx.hash_with_capacity(pairs.len());
            for (key, value) in &pairs {
                hash.insert(cx, self.raw(key)?, self.raw(value)?)?;
            }
            Ok(self.wrap(hash.value()))
        })
    }

    /// The elements as they are now, since converting one may run Ruby.
    pub(crate) fn elements(&self, array: &Value) -> Result<impl ExactSizeIterator<Item = Value>> {
        let copy = self.cast(array, "Array", Raw::as_array).map(|it| self.cx().array(it.as_slice(self.cx())))?;
        let root = self.new_handle(copy.value(), true);
        self.charge(8 * copy.len())?;
        Ok((0..copy.len()).map(move |index| (&root, self.wrap(copy.at(index as i64))).1))
    }

    pub(crate) fn pairs(&self, hash: &Value) -> Result<Vec<(Value, Value)>> {
        let hash = self.cast(hash, "Hash", Raw::as_hash)?;
        self.charge(16 * hash.len())?;
        Ok(hash.iter().map(|(key, value)| (self.wrap(key), self.wrap(value))).collect())
    }

    #[inline]
    fn text_of(&self, text: Str) -> Result<String> {
        self.charge(text.len())?;
        if text.is_ascii() && text.encoding().is_ascii_compatible() {
            // SAFETY: ASCII is UTF-8.
            return Ok(unsafe { String::from_utf8_unchecked(text.as_bytes(self.cx()).into()) });
        }
        if [Encoding::UTF_8, Encoding::BINARY].contains(&text.encoding()) {
            let invalid = |_| Error::new("EncodingError", "invalid byte sequence in UTF-8");
            return String::from_utf8(text.as_bytes(self.cx()).into()).map_err(invalid);
        }
        let text = self.wrap(text.value());
        self.enter(|cx| {
            let encoded = cx.call_original(self.raw(&text)?, "encode", &[cx.string("UTF-8").value()])?;
            Ok(cx.to_str(encoded)?.lossy())
        })
    }
}

macro_rules! into_ruby {
    ($($type:ty => |$cx:pat_param, $this:pat_param| $convert:expr,)*) => {$(
        impl IntoRuby for $type {
            #[inline]
            fn into_ruby(self, vm: &Vm) -> Result<Value> {
                let ($cx, $this) = (vm.cx(), self);
                Ok(vm.wrap($convert))
            }
        }
    )*};
}

macro_rules! from_ruby {
    ($($type:ty => |$vm:pat_param, $value:ident| $convert:expr,)*) => {$(
        impl FromRuby for $type {
            #[inline]
            fn from_ruby($value: Value, $vm: &Vm) -> Result<Self> {
                $convert
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ident $from_big:ident)*) => {$(
        into_ruby! {
            $type => |cx, number| number.to_i64().map_or_else(|| cx.big_integer(number.into()), |it| cx.integer(it)),
        }
        from_ruby! {
            $type => |vm, value| {
                let raw = vm.cast(&value, "Integer", |raw| raw.is_integer().then_some(raw))?;
                let fitting = raw.as_fixnum().map_or_else(|| raw.as_bignum()?.$from_big(), |it| it.$from_big());
                fitting.ok_or_else(|| Error::new("RangeError", concat!("integer out of range of ", stringify!($type))))
            },
        }
    )*};
}

integers! {
    i8 to_i8 i16 to_i16 i32 to_i32 i64 to_i64 i128 to_i128 isize to_isize
    u8 to_u8 u16 to_u16 u32 to_u32 u64 to_u64 u128 to_u128 usize to_usize
}

into_ruby! {
    bool => |_, truth| Raw::bool(truth),
    f32 => |cx, number| cx.float(number.into()),
    f64 => |cx, number| cx.float(number),
    char => |cx, character| cx.string(character.encode_utf8(&mut [0; 4]).as_bytes()).value(),
    &str => |cx, text| cx.string(text).value(),
    &String => |cx, text| cx.string(text).value(),
    String => |cx, text| cx.string(text).value(),
    Symbol => |cx, name| cx.intern(&name.0).value(),
    Bytes => |cx, bytes| cx.string_in(&bytes.0, Encoding::BINARY).value(),
}

from_ruby! {
    Value => |_, value| Ok(value),
    bool => |vm, value| vm.raw(&value).map(Raw::is_truthy),
    f32 => |vm, value| f64::from_ruby(value, vm).map(|it| it as f32),
    f64 => |vm, value| vm.cast(&value, "Float", |raw| {
        raw.as_float().or_else(|| raw.as_fixnum().map_or_else(|| ToPrimitive::to_f64(raw.as_bignum()?), |it| it.to_f64()))
    }),
    char => |vm, value| {
        String::from_ruby(value, vm)?.parse().map_err(|_| Error::new("ArgumentError", "expected one character"))
    },
    Symbol => |vm, value| vm.text_of(vm.cx().symbol_string(vm.cast(&value, "Symbol", Raw::as_symbol)?)).map(Symbol),
    Bytes => |vm, value| {
        let text = vm.cast(&value, "String", Raw::as_str)?;
        vm.charge(text.len()).map(|()| Bytes(text.as_bytes(vm.cx()).into()))
    },
}

impl FromRuby for String {
    fn from_ruby(value: Value, vm: &Vm) -> Result<String> {
        String::from_argument(Argument(vm.raw(&value)?), vm)
    }

    #[inline]
    fn from_argument(Argument(raw): Argument, vm: &Vm) -> Result<String> {
        let text = raw.as_str().or_else(|| Some(vm.cx().symbol_string(raw.as_symbol()?)));
        vm.text_of(text.ok_or_else(|| vm.wrong_type(raw, "String"))?)
    }
}

impl IntoRuby for Value {
    #[inline]
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        vm.raw(&self).map(|_| self)
    }
}

impl IntoRuby for &Value {
    #[inline]
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        self.clone().into_ruby(vm)
    }
}

impl IntoRuby for () {
    const AS_ARGUMENT: Presence = Presence::Absent;

    #[inline]
    fn into_ruby(self, _: &Vm) -> Result<Value> {
        Ok(Value::NIL)
    }
}

impl FromRuby for () {
    const AS_PARAMETER: Presence = Presence::Absent;

    #[inline]
    fn from_ruby(_: Value, _: &Vm) -> Result<()> {
        Ok(())
    }
}

impl<T: IntoRuby> IntoRuby for Option<T> {
    #[inline]
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        self.map_or(Ok(Value::NIL), |it| it.into_ruby(vm))
    }
}

impl<T: FromRuby> FromRuby for Option<T> {
    const AS_PARAMETER: Presence = Presence::Optional;

    #[inline]
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        (!value.is_nil()).then(|| T::from_ruby(value, vm)).transpose()
    }
}

impl<T: IntoRuby> IntoRuby for Vec<T> {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        vm.new_array(self.into_iter().map(|it| it.into_ruby(vm)))
    }
}

impl<T: IntoRuby, const N: usize> IntoRuby for [T; N] {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        vm.new_array(self.into_iter().map(|it| it.into_ruby(vm)))
    }
}

impl<T: IntoRuby + Clone> IntoRuby for &[T] {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        vm.new_array(self.iter().map(|it| it.clone().into_ruby(vm)))
    }
}

impl<T: FromRuby> FromRuby for Vec<T> {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        vm.elements(&value)?.map(|it| T::from_ruby(it, vm)).collect()
    }
}

impl<T: FromRuby, const N: usize> FromRuby for [T; N] {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        let wrong = |all: Vec<T>| Error::new("ArgumentError", format!("expected {N} elements, not {}", all.len()));
        Vec::from_ruby(value, vm)?.try_into().map_err(wrong)
    }
}

fn hash_of<K: IntoRuby, V: IntoRuby>(vm: &Vm, pairs: impl IntoIterator<Item = (K, V)>) -> Result<Value> {
    vm.new_hash(
        pairs.into_iter().map(|(key, value)| Ok((key.into_ruby(vm)?, value.into_ruby(vm)?))).collect::<Result<_>>()?,
    )
}

fn map_of<K: FromRuby, V: FromRuby, M: FromIterator<(K, V)>>(vm: &Vm, hash: &Value) -> Result<M> {
    vm.pairs(hash)?.into_iter().map(|(key, value)| Ok((K::from_ruby(key, vm)?, V::from_ruby(value, vm)?))).collect()
}

impl<K: IntoRuby, V: IntoRuby, S> IntoRuby for HashMap<K, V, S> {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        hash_of(vm, self)
    }
}

impl<K: IntoRuby, V: IntoRuby> IntoRuby for BTreeMap<K, V> {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        hash_of(vm, self)
    }
}

impl<K: FromRuby + Eq + Hash, V: FromRuby, S: BuildHasher + Default> FromRuby for HashMap<K, V, S> {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        map_of(vm, &value)
    }
}

impl<K: FromRuby + Ord, V: FromRuby> FromRuby for BTreeMap<K, V> {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        map_of(vm, &value)
    }
}

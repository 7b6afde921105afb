//! `bigdecimal`: decimal numbers of any precision.
//!
//! The digits are one binary Integer, so the usual fast algorithms apply, and an everyday amount is a single small cell.
//! An operation loads its operands as [`Number`]s, computes with `finite`, and stores the result. Powers, logarithms and
//! the rest of `BigMath` are written in Ruby on those operations.

mod arithmetic;
mod convert;
mod finite;
mod natural;
mod parse;
mod queries;
mod settings;
mod text;

use std::cell::Cell;

use finite::Finite;
use lazuli_interp::{Allocator, Class, Core, Cx, Extension, Gc, Native, Result, Trace, Value};
use natural::Natural;
use settings::signal;

/// The digits that a Float holds.
const FLOAT_DIGITS: i128 = 16;

/// CRuby keeps nine digits in a word. That shows in its bounds, its dumps, and how exactly it converts a Rational.
const WORD_DIGITS: i128 = 9;
const EXPONENTS: std::ops::RangeInclusive<i128> = -9_223_372_036_854_775_808..=9_223_372_036_854_775_800;

#[derive(Clone, Copy, PartialEq, Eq, Trace)]
enum Category {
    NaN,
    Zero,
    Nonzero,
    Infinite,
}

/// 0.`digits` × 10^`exponent`. Each number has one form only.
#[derive(Trace)]
struct BigDecimal {
    /// A positive Integer that does not end in 0. The numbers here are 0 unless it is `Nonzero`.
    digits: Value,
    digit_count: i64,
    exponent: i64,
    category: Category,
    is_negative: bool,
}

impl Native for BigDecimal {}

type This = Gc<BigDecimal>;

#[derive(Clone)]
enum Number {
    NaN,
    Infinite { is_negative: bool },
    Finite(Finite),
}

#[derive(Default, Trace)]
struct Shared {
    class: Cell<Option<Class>>,
    /// NaN, the zeros and the infinities, each once.
    specials: Cell<Option<lazuli_interp::Array>>,
}

impl Extension for Shared {}

impl BigDecimal {
    #[inline(always)]
    fn load(&self) -> Number {
        let is_negative = self.is_negative;
        match self.category {
            Category::NaN => Number::NaN,
            Category::Infinite => Number::Infinite { is_negative },
            _ => {
                let exponent = i128::from(self.exponent) - i128::from(self.digit_count);
                Number::Finite(Finite { is_negative, digits: Natural::of(self.digits), exponent })
            }
        }
    }

    /// As the `SIGN_` constants have it.
    fn sign(&self) -> i64 {
        self.category as i64 * if self.is_negative { -1 } else { 1 }
    }

    /// The digits after the point.
    fn scale(&self) -> i128 {
        (i128::from(self.digit_count) - i128::from(self.exponent)).max(0)
    }

    /// The digits that it takes to write it without an exponent, but for a lone 0 before the point.
    fn precision(&self) -> i128 {
        self.scale() + i128::from(self.exponent.max(0))
    }

    /// The digits in the words that CRuby would have for it.
    fn stored_digits(&self) -> i128 {
        let (first, last) = (i128::from(self.exponent) - 1, i128::from(self.exponent) - i128::from(self.digit_count));
        (first.div_euclid(WORD_DIGITS) - last.div_euclid(WORD_DIGITS) + 1).max(1) * WORD_DIGITS
    }
}

impl Number {
    fn is_negative(&self) -> bool {
        matches!(self, Number::Infinite { is_negative: true } | Number::Finite(Finite { is_negative: true, .. }))
    }

    fn is_zero(&self) -> bool {
        matches!(self, Number::Finite(number) if number.is_zero())
    }

    fn with_sign(self, is_negative: bool) -> Number {
        match self {
            Number::NaN => Number::NaN,
            Number::Infinite { .. } => Number::Infinite { is_negative },
            Number::Finite(number) => Number::Finite(Finite { is_negative, ..number }),
        }
    }

    fn negated(self) -> Number {
        let is_negative = self.is_negative();
        self.with_sign(!is_negative)
    }

    /// How an error names a result that is not finite, and the exception that stands for it.
    fn complaint(&self) -> Option<(i64, &'static str)> {
        match self {
            Number::NaN => Some((settings::NAN, "Computation results in 'NaN' (Not a Number)")),
            Number::Infinite { is_negative: false } => Some((settings::INFINITY, "Computation results in 'Infinity'")),
            Number::Infinite { is_negative: true } => Some((settings::INFINITY, "Computation results in '-Infinity'")),
            Number::Finite(_) => None,
        }
    }

    /// It raises unless it is finite.
    #[inline(always)]
    fn into_finite(self, cx: &mut Cx) -> Result<Finite> {
        match self {
            Number::Finite(number) => Ok(number),
            special => Err(cx.error(Core::FloatDomainError, special.complaint().map_or("", |it| it.1))),
        }
    }

    /// It raises for a result that is not finite, if the settings ask for that.
    #[inline(always)]
    fn store(self, cx: &mut Cx) -> Result<This> {
        if let Some((exception, message)) = self.complaint() {
            signal(cx, exception, message)?;
        }
        match self {
            Number::NaN => Ok(special(cx, Category::NaN, false)),
            Number::Infinite { is_negative } => Ok(special(cx, Category::Infinite, is_negative)),
            Number::Finite(number) => store(cx, number),
        }
    }
}

#[inline(always)]
fn allocate(cx: &Cx, number: BigDecimal) -> This {
    let cell = cx.new_native(cx.state::<Shared>().class.get().expect("the library is defined"), number);
    cell.value().freeze();
    cell
}

fn special(cx: &Cx, category: Category, is_negative: bool) -> This {
    let known = cx.state::<Shared>().specials.get().expect("the library is defined");
    let is_wanted = |it: &This| it.category == category && it.is_negative == is_negative;
    known.iter().filter_map(Value::downcast).find(is_wanted).unwrap_or_else(|| {
        let made =
            allocate(cx, BigDecimal { digits: Value::fixnum(0), digit_count: 0, exponent: 0, category, is_negative });
        known.push(cx, made.value());
        made
    })
}

#[inline(always)]
fn store(cx: &mut Cx, Finite { is_negative, digits, exponent }: Finite) -> Result<This> {
    if digits.is_zero() {
        return Ok(special(cx, Category::Zero, is_negative));
    }
    let (digits, zeros) = digits.without_zeros(cx)?;
    let digit_count = digits.digit_count(cx)?;
    let exponent = exponent + zeros + digit_count;
    if exponent > *EXPONENTS.end() {
        return signal(cx, settings::INFINITY, "exponent overflow")
            .map(|()| special(cx, Category::Infinite, is_negative));
    }
    if exponent < *EXPONENTS.start() {
        return signal(cx, settings::UNDERFLOW, "exponent underflow")
            .map(|()| special(cx, Category::Zero, is_negative));
    }
    let (digits, digit_count, exponent) = (digits.into_integer(cx, false), digit_count as i64, exponent as i64);
    Ok(allocate(cx, BigDecimal { digits, digit_count, exponent, category: Category::Nonzero, is_negative }))
}

pub fn define(cx: &mut Cx) -> Result<()> {
    let class = cx.define_class("BigDecimal", Core::Numeric);
    cx.set_allocator(class, Allocator::None);
    let singleton = cx.singleton_class(class.value())?;
    cx.undefine_method(singleton, lazuli_interp::sym::NEW)?;
    cx.state::<Shared>().class.set(Some(class));
    cx.state::<Shared>().specials.set(Some(cx.array(&[])));
    for methods in [
        arithmetic::Arithmetic::METHODS,
        convert::Conversions::METHODS,
        convert::Function::METHODS,
        queries::Queries::METHODS,
        settings::Modes::METHODS,
        text::Texts::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    cx.name_builtin("BigDecimal::NAN", special(cx, Category::NaN, false).value());
    cx.name_builtin("BigDecimal::INFINITY", special(cx, Category::Infinite, false).value());
    Ok(())
}

//! Integer's own methods, other than those on bits and powers.

use lazuli_interp::{Array, Cx, Result, Str, Value, methods, raise, sym};
use lazuli_text::big::{Magnitude, gcd_of_words};
use num_integer::Integer as _;

use super::Number::{self, Big, Small};

fn offset(cx: &Cx, number: Value, by: i64) -> Value {
    match Number::receiver(number) {
        Small(small) => cx.integer(small + by),
        number => cx.big_integer(&*number.big() + by),
    }
}

fn small_to_s(cx: &Cx, number: i64, radix: u64) -> Str {
    if radix == 10 {
        return cx.decimal_string(number);
    }
    let (mut text, mut start, mut rest) = ([b'-'; 65], 65, number.unsigned_abs());
    loop {
        let quotient = if radix.is_power_of_two() { rest >> radix.trailing_zeros() } else { rest / radix };
        start -= 1;
        text[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest - quotient * radix) as usize];
        rest = quotient;
        if rest == 0 {
            return cx.ascii_string(&text[start - usize::from(number < 0)..]);
        }
    }
}

#[methods("Integer")]
impl Integers {
    #[method("succ", "next", pure, intrinsic = Succ)]
    fn succ(cx: &Cx, this: Value) -> Value {
        offset(cx, this, 1)
    }

    #[method(pure, intrinsic = Pred)]
    fn pred(cx: &Cx, this: Value) -> Value {
        offset(cx, this, -1)
    }

    #[method("even?", pure, intrinsic = IsEven)]
    fn is_even(_: &Cx, this: Value) -> bool {
        this.as_fixnum().map_or_else(|| Number::receiver(this).big().is_even(), |small| small & 1 == 0)
    }

    #[method("odd?", pure, intrinsic = IsOdd)]
    fn is_odd(cx: &Cx, this: Value) -> bool {
        !Self::is_even(cx, this)
    }

    #[method("to_s", "inspect")]
    fn to_s(cx: &mut Cx, this: Number, radix: Option<i64>) -> Result<Str> {
        Ok(match (this, radix.unwrap_or(10)) {
            (Small(small), radix @ 2..=36) => small_to_s(cx, small, radix as u64),
            (_, radix @ 2..=36) => {
                cx.check_allocation((this.big().bits() / u64::from(radix.ilog2())) as usize)?;
                let text = cx.paced(|pace| pace.to_text(&this.big(), radix as u32))?;
                cx.ascii_string(text.as_bytes())
            }
            (_, radix) => raise!(cx, ArgumentError, "invalid radix {radix}"),
        })
    }

    #[method]
    fn gcd(cx: &mut Cx, this: Number, other: Value) -> Result<Value> {
        Ok(match (this, Number::receiver(other)) {
            _ if !other.is_integer() => raise!(cx, TypeError, "not an integer"),
            (Small(left), Small(right)) => cx.integer(gcd_of_words(left.unsigned_abs(), right.unsigned_abs()) as i64),
            (Big(big), Small(small)) | (Small(small), Big(big)) if small != 0 => {
                cx.integer(gcd_of_words(small.unsigned_abs(), (big % small).unsigned_abs()) as i64)
            }
            (left, right) => {
                cx.paced(|pace| pace.gcd(&left.big(), &right.big())).map(|it| cx.big_integer(it.into()))?
            }
        })
    }

    #[fast_path(gcd, pure)]
    fn small_gcd(_: &Cx, this: Value, other: i64) -> Option<Value> {
        Value::try_fixnum(gcd_of_words(this.as_fixnum()?.unsigned_abs(), other.unsigned_abs()) as i64)
    }

    #[method]
    fn digits(cx: &mut Cx, this: Number, radix: Option<Number>) -> Result<Array> {
        if let (Small(number @ 0..), None | Some(Small(10))) = (this, radix) {
            let mut text = itoa::Buffer::new();
            return Ok(cx.array_from(text.format(number).bytes().rev().map(|it| Value::fixnum((it - b'0').into()))));
        }
        let digits = cx.array(&[]);
        match (this, radix.unwrap_or(Small(10))) {
            (_, radix) if radix.is_negative() => raise!(cx, ArgumentError, "negative radix"),
            (_, Small(radix @ 0..2)) => raise!(cx, ArgumentError, "invalid radix {radix}"),
            _ if this.is_negative() => return Err(super::math::domain_error(cx, "out of domain".into())),
            (Small(0), _) => digits.push(cx, Value::fixnum(0)),
            (Small(mut rest), Small(radix)) => {
                while rest > 0 {
                    digits.push(cx, Value::fixnum(rest % radix));
                    rest /= radix;
                }
            }
            (_, Small(radix @ ..=256)) => {
                cx.check_array_size((this.big().bits() / u64::from(radix.ilog2())) as usize)?;
                let bytes = cx.paced(|pace| pace.digits(&this.big().magnitude(), radix as u32))?;
                bytes.into_iter().rev().for_each(|digit| digits.push(cx, Value::fixnum(digit.into())));
            }
            (_, radix) => {
                cx.check_allocation((this.big().bits() / (radix.big().bits() - 1) * 64) as usize)?;
                for digit in cx.paced(|pace| pace.wide_digits(&this.big().magnitude(), &radix.big().magnitude()))? {
                    digits.push(cx, cx.big_integer(digit.into()));
                }
            }
        }
        Ok(digits)
    }

    #[method(singleton)]
    fn try_convert(cx: &mut Cx, _: Value, value: Value) -> Result<Option<Value>> {
        cx.try_convert(value, "Integer", sym::TO_INT, |it| it.is_integer().then_some(it))
    }

    /// An Integer of any size, through `to_int`.
    #[method(singleton, primitive)]
    fn implicit(cx: &mut Cx, _: Value, value: Value) -> Result<Value> {
        cx.to_integer(value)
    }

    /// An index or a count, which must fit a word.
    #[method(singleton, primitive)]
    fn word(_: &mut Cx, _: Value, value: i64) -> i64 {
        value
    }
}

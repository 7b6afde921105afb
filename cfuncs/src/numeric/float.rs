//! Float's own methods and its constants.

use lazuli_interp::{Cx, Encoding, Str, Value, methods};

pub fn define_constants(cx: &Cx) {
    for (path, number) in [
        ("Float::INFINITY", f64::INFINITY),
        ("Float::NAN", f64::NAN),
        ("Float::EPSILON", f64::EPSILON),
        ("Float::MAX", f64::MAX),
        ("Float::MIN", f64::MIN_POSITIVE),
    ] {
        cx.name_builtin(path, cx.float(number));
    }
    for (path, number) in [
        ("Float::DIG", f64::DIGITS as i32),
        ("Float::MANT_DIG", f64::MANTISSA_DIGITS as i32),
        ("Float::RADIX", f64::RADIX as i32),
        ("Float::MAX_EXP", f64::MAX_EXP),
        ("Float::MIN_EXP", f64::MIN_EXP),
        ("Float::MAX_10_EXP", f64::MAX_10_EXP),
        ("Float::MIN_10_EXP", f64::MIN_10_EXP),
    ] {
        cx.name_builtin(path, Value::fixnum(number.into()));
    }
}

#[methods("Float")]
impl Floats {
    #[method("to_s", "inspect", pure)]
    fn to_s(cx: &Cx, this: f64) -> Str {
        cx.string_in(lazuli_text::float_to_s(this).as_bytes(), Encoding::US_ASCII)
    }

    #[method("nan?", pure, intrinsic = IsNan)]
    fn is_nan(_: &Cx, this: f64) -> bool {
        this.is_nan()
    }

    #[method("finite?", pure)]
    fn is_finite(_: &Cx, this: f64) -> bool {
        this.is_finite()
    }

    #[method("infinite?", pure)]
    fn infinity(_: &Cx, this: f64) -> Option<i64> {
        this.is_infinite().then(|| this.signum() as i64)
    }

    #[method(pure)]
    fn next_float(_: &Cx, this: f64) -> f64 {
        this.next_up()
    }

    #[method(pure)]
    fn prev_float(_: &Cx, this: f64) -> f64 {
        this.next_down()
    }

    /// Tells -0.0 from 0.0.
    #[method("sign_bit?", primitive, pure)]
    fn has_sign_bit(_: &Cx, this: f64) -> bool {
        this.is_sign_negative()
    }

    /// An Integer that grows with the Float, by one from each to the next.
    #[method(primitive, pure)]
    fn rank(_: &Cx, this: f64) -> i64 {
        let size = this.abs().to_bits() as i64;
        if this < 0.0 { -size } else { size }
    }

    #[method(singleton, primitive)]
    fn at_rank(_: &mut Cx, _: Value, rank: i64) -> f64 {
        f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
    }
}
